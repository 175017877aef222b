// SPDX-License-Identifier: GPL-2.0
// The init process of a guest. It does what the tool asks, one request at a time.

#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdio>
#include <set>

#include "job.h"
#include "manager.h"
#include "mounts.h"
#include "network.h"

namespace rdmalab::agent {
namespace {

using protocol::Type;
using Fields = std::vector<std::string>;

void load_module(const std::string& name, const std::string& parameters, const std::string& bytes) {
  if (syscall(SYS_init_module, bytes.data(), bytes.size(), parameters.c_str()) == 0) return;
  check(-1, "cannot load the module " + name);
}

// The drivers that it takes to reach the tool. Their names sort in the order of loading.
void load_boot_modules() {
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator("/"), {})) {
    if (file.extension() == ".ko") load_module(file.stem(), "", read_file(file));
  }
}

// A guest that comes from a snapshot has the time and the random state of another run.
void wake(const std::string& nanoseconds, const std::string& seed) {
  const long long time = std::stoll(nanoseconds);
  const timespec now{time / 1'000'000'000, time % 1'000'000'000};
  check(clock_settime(CLOCK_REALTIME, &now), "cannot set the time");

  std::string entropy;
  protocol::put_length(entropy, seed.size() * 8);
  protocol::put_length(entropy, seed.size());
  entropy += seed;
  const Fd random(open("/dev/urandom", O_RDWR | O_CLOEXEC), "/dev/urandom");
  check(ioctl(random.get(), RNDADDENTROPY, entropy.data()), "cannot add entropy");
  check(ioctl(random.get(), RNDRESEEDCRNG), "cannot reseed");
}

// Where the list that fields[2] counts ends.
Fields::const_iterator end_of_counted(const Fields& fields) {
  return fields.begin() + 3 + std::stoi(fields.at(2));
}

std::string serve(const protocol::Message& request, Port& port) {
  const Fields& field = request.fields;
  switch (request.type) {
    case Type::kLoadModule:
      load_module(field.at(0), field.at(1), field.at(2));
      break;
    case Type::kAddLink:
      add_link(field.at(0), field.at(1), field.at(2), std::span(field).subspan(3));
      break;
    case Type::kRenameLink:
      rename_link(field.at(0), field.at(1));
      break;
    case Type::kStartManager:
      start_manager(field.at(0), {field.begin() + 1, field.end()});
      break;
    case Type::kAddDevice:
      add_rdma_device(field.at(0), field.at(1), field.at(2));
      break;
    case Type::kWake:
      wake(field.at(0), field.at(1));
      break;
    case Type::kMountHost:
      enter_host({field.at(0),
                  field.at(1),
                  {field.begin() + 3, end_of_counted(field)},
                  {end_of_counted(field), field.end()}});
      break;
    case Type::kReadFile:
      return read_file(field.at(0));
    case Type::kWriteFile:
      fs::create_directories(fs::path(field.at(0)).parent_path());
      write_file(field.at(0), field.at(1));
      break;
    case Type::kMark:
      write_file("/dev/kmsg", "<0>" + field.at(0) + "\n");
      return read_file("/proc/sys/kernel/tainted");
    case Type::kRun:
      return std::to_string(run_job({field.at(0),
                                     !field.at(1).empty(),
                                     {field.begin() + 3, end_of_counted(field)},
                                     {end_of_counted(field), field.end()}},
                                    port));
    default:
      throw std::runtime_error("unknown request");
  }
  return {};
}

[[noreturn]] void run() {
  signal(SIGPIPE, SIG_IGN);
  mount_kernel_filesystems();
  load_boot_modules();
  write_file("/proc/sys/kernel/hostname", "rdmalab");
  // RDMA programs pin much memory, and siw holds even root to the limit.
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  check(setrlimit(RLIMIT_MEMLOCK, &unlimited), "setrlimit");
  Port port;
  port.send({Type::kDone, {""}});
  for (;;) {
    const auto request = port.next();
    if (!request) {
      port.fill();
    } else if (request->type != Type::kInput && request->type != Type::kResize) {
      try {
        port.send({Type::kDone, {serve(*request, port)}});
      } catch (const std::exception& error) {
        port.send({Type::kFailed, {error.what()}});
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
  try {
    rdmalab::agent::run();
  } catch (const std::exception& error) {
    const rdmalab::Fd log(open("/dev/kmsg", O_WRONLY));
    dprintf(log.get(), "<0>rdmalab agent: %s\n", error.what());
    return reboot(RB_AUTOBOOT);
  }
}
