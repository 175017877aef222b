// SPDX-License-Identifier: GPL-2.0
// The init process of a guest. It does what the tool asks, one request at a time.

#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdio>
#include <functional>
#include <set>

#include "agent/requests.h"

namespace rdmalab::agent {
namespace {

void load_module(const std::string& name, const std::string& parameters, const std::string& bytes) {
  if (syscall(SYS_init_module, bytes.data(), bytes.size(), parameters.c_str()) == 0) return;
  check(-1, "cannot load the module " + name);
}

// The drivers that it takes to reach the tool. Their names sort in the order of loading.
void load_boot_modules() {
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator("/"), {})) {
    if (file.extension() == ".ko")
      load_module(file.stem(), read_file(file.stem() += ".parameters"), read_file(file));
  }
}

// A guest that comes from a snapshot has the time and the random state of another run.
void wake(int64_t nanoseconds, const std::string& seed) {
  const timespec now{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  check(clock_settime(CLOCK_REALTIME, &now), "cannot set the time");

  const std::array<size_t, 2> sizes = {seed.size() * 8, seed.size()};
  std::string entropy;
  for (const size_t size : sizes) {
    const auto field = static_cast<int>(size);
    entropy.append(reinterpret_cast<const char*>(&field), sizeof(field));
  }
  entropy += seed;
  const Fd random(open("/dev/urandom", O_RDWR | O_CLOEXEC), "/dev/urandom");
  check(ioctl(random.get(), RNDADDENTROPY, entropy.data()), "cannot add entropy");
  check(ioctl(random.get(), RNDRESEEDCRNG), "cannot reseed");
}

// Visits the body of a request, and fills in the answer.
struct Server {
  const std::string& data;
  Port& port;
  int64_t value = 0;
  std::string content = {};

  void operator()(const protocol::LoadModule& module) const {
    load_module(module.name, module.parameters, data);
  }
  void operator()(const protocol::Wake& time) {
    static const int64_t kLastLog =
        std::stoll(read_file("/sys/module/last_log/parameters/address"));
    wake(time.nanoseconds, data);
    value = kLastLog;
  }
  void operator()(const protocol::TearDown& request) const { tear_down(request, data, port); }
  void operator()(const protocol::MountHost& view) const { mount_host(view, data); }
  void operator()(const protocol::Run& job) { value = run_job(job, port); }
  void operator()(const protocol::AddLink& link) { value = add_link(link) ? 1 : 0; }
  void operator()(const protocol::ReadFile& file) { content = read_file(file.path); }

  void operator()(const protocol::StartManager& manager) {
    value = start_daemon(
        {manager.folder, false, {"OSM_CACHE_DIR=" + manager.folder}, manager.arguments},
        manager.folder + "/opensm.out");
  }

  void operator()(const protocol::WriteFile& file) const {
    fs::create_directories(fs::path(file.path).parent_path());
    write_file(file.path, data);
  }

  void operator()(const auto& request) const {
    if constexpr (requires { serve(request); }) {
      serve(request);
    } else {
      throw std::runtime_error("not a request");
    }
  }
};

// The kernel would call the death of its init a panic.
void run_or_reboot(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    // Not dprintf(), which gives up on a file that refuses to seek.
    const std::string line = std::string("<0>rdmalab agent: ") + error.what() + "\n";
    std::ignore = write(Fd(open("/dev/kmsg", O_WRONLY)).get(), line.data(), line.size());
    reboot(RB_AUTOBOOT);
  }
}

// These can come after the command that they were for has ended.
bool is_for_a_command(const protocol::Message& message) {
  return std::holds_alternative<protocol::Input>(message.body) ||
         std::holds_alternative<protocol::CloseOutput>(message.body) ||
         std::holds_alternative<protocol::Resize>(message.body);
}

[[noreturn]] void run() {
  signal(SIGPIPE, SIG_IGN);
  mount_kernel_filesystems();
  load_boot_modules();
  write_file("/proc/sys/kernel/hostname", protocol::kHostName);
  // RDMA programs pin much memory, and siw holds even root to the limit.
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  check(setrlimit(RLIMIT_MEMLOCK, &unlimited), "setrlimit");
  // In every thread, so that it stays pending for the signalfd of a job.
  const sigset_t children = job_signals();
  sigprocmask(SIG_BLOCK, &children, nullptr);
  Port port(protocol::kRequestPort);
  Port log(protocol::kLogPort);
  // No command can kill a thread of init.
  std::thread(run_or_reboot, [&] { serve_log(log); }).detach();
  port.send({protocol::Done{}});
  for (;;) {
    const auto request = port.next();
    if (!request) {
      port.fill();
    } else if (!is_for_a_command(*request)) {
      try {
        Server server{request->data, port};
        std::visit(server, request->body);
        port.send({protocol::Done{server.value}, std::move(server.content)});
      } catch (const std::exception& error) {
        port.send({protocol::Failed{error.what()}});
      }
    }
  }
}

}  // namespace
}  // namespace rdmalab::agent

int main() {
  if (getpid() != 1) {
    fputs("This program is the init process of rdmalab's guests.\n", stderr);
    return 1;
  }
  rdmalab::agent::run_or_reboot(rdmalab::agent::run);
  return 1;
}
