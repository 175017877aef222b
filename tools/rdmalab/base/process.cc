// SPDX-License-Identifier: GPL-2.0
#include "base/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <fstream>

namespace rdmalab {
namespace {

Strings environment_for(const Command& command) {
  Strings all;
  for (char** entry = environ; *entry != nullptr && !command.only_env; ++entry) {
    const std::string name(*entry, strcspn(*entry, "="));
    if (!command.env.contains(name) && !contains(command.unset, name)) all.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.env) all.push_back(fmt::format("{}={}", name, value));
  return all;
}

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

fs::path find_program(const std::string& name) {
  if (contains(name, "/")) return name;
  for (const std::string& folder : split(environment("PATH") + ":/usr/sbin:/sbin", ':')) {
    fs::path path = fs::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && !fs::is_directory(path)) return path;
  }
  return {};
}

Process::Process(const Command& command) {
  const fs::path program = find_program(command.argv.at(0));
  if (program.empty()) throw Error("{} is not installed", command.argv[0]);
  Strings arguments = command.argv;
  Strings variables = environment_for(command);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(variables);
  const Fd null = open_file("/dev/null", O_RDONLY);
  const pid_t parent = getpid();

  // fork() takes time in proportion to our memory, which may hold a kernel's whole history.
  // posix_spawn() cannot tie the child to us.
  const pid_t child = vfork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(127);
    dup2(command.in >= 0 ? command.in : null.get(), STDIN_FILENO);
    dup2(command.out, STDOUT_FILENO);
    dup2(command.err, STDERR_FILENO);
    for (const int fd : command.inherit) fcntl(fd, F_SETFD, 0);
    if (command.cwd.empty() || chdir(command.cwd.c_str()) == 0)
      execve(program.c_str(), argv.data(), envp.data());
    perror(program.c_str());
    _exit(127);
  }
  pid_ = checked(child, "vfork");
  exited_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
}

Clock::duration Process::time_starved() const {
  std::chrono::nanoseconds most{};
  std::error_code gone;
  for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", pid_), gone)) {
    int64_t running = 0, waiting = 0;
    std::ifstream(thread.path() / "schedstat") >> running >> waiting;
    most = std::max(most, std::chrono::nanoseconds(waiting));
  }
  return most;
}

double Process::cpu_seconds() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid(), &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGKILL);
  wait();
}

int Process::wait() {
  if (!status_) {
    int status = 0;
    rusage usage{};
    while (wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) continue;
    peak_kib_ = usage.ru_maxrss;
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return *status_;
}

std::optional<int> Process::wait_for(std::chrono::milliseconds limit) {
  // Kernels before 5.3 have no pidfd, and get no time limit.
  pollfd exit{exited_.get(), POLLIN, 0};
  if (!status_ && exited_ && poll(&exit, 1, static_cast<int>(limit.count())) <= 0) return {};
  return wait();
}

Output capture(Command command, std::string_view input) {
  const Fd in = memory_file(input);
  const Fd out = memory_file();
  const Fd err = memory_file();
  command.in = in.get();
  command.out = out.get();
  command.err = err.get();
  const int status = Process(command).wait();
  return {status, read_from_start(out), read_from_start(err)};
}

std::string output_of(const Command& command, std::string_view input) {
  Output output = capture(command, input);
  if (output.status == 0) return std::move(output.out);
  const bool was_killed = output.status > 128 && output.status < 128 + NSIG;
  const std::string message = !output.err.empty() ? trim(output.err)
                              : was_killed        ? strsignal(output.status - 128)
                                                  : trim(output.out);
  if (message.starts_with("error: ")) throw Error("{}", message.substr(7));
  throw Error("{} failed: {}", fs::path(command.argv[0]).filename().string(), message);
}

std::string environment(const char* name, const std::string& fallback) {
  const char* value = getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

unsigned cpu_count() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof(set), &set) == 0 ? static_cast<unsigned>(CPU_COUNT(&set)) : 1;
}

}  // namespace rdmalab
