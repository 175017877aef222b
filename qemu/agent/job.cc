// SPDX-License-Identifier: GPL-2.0
#include <pty.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <utmp.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "agent/requests.h"

namespace rdmalab::agent {
namespace {

struct Streams {
  Fd in, out, err;
};

void make_pipe(Fd& reader, Fd& writer) {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "pipe");
  reader = Fd(ends[0]);
  writer = Fd(ends[1]);
}

[[noreturn]] void become(protocol::Run job, const Streams& streams) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  signal(SIGPIPE, SIG_DFL);
  if (job.terminal) {
    login_tty(dup(streams.in.get()));
  } else {
    setsid();
    dup2(streams.in.get(), STDIN_FILENO);
    dup2(streams.out.get(), STDOUT_FILENO);
    dup2(streams.err.get(), STDERR_FILENO);
  }
  clearenv();
  for (std::string& variable : job.variables) putenv(variable.data());
  std::vector<char*> argv;
  for (std::string& argument : job.arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const bool entered = chdir(job.folder.c_str()) == 0;
  if (entered) execvp(argv[0], argv.data());
  const int error = errno;
  dprintf(STDERR_FILENO, "rdmalab: %s: %s\n", entered ? argv[0] : job.folder.c_str(),
          strerror(error));
  _exit(error == ENOENT ? 127 : 126);
}

class Relay {
 public:
  Relay(Port& port, Streams streams) : port_(port), streams_(std::move(streams)) {
    fcntl(streams_.in.get(), F_SETFL, O_NONBLOCK);
  }

  // The sooner a mark follows the output, the surer it is which of a fault and a test came first.
  void mark_output() {
    log_ = Fd(open("/dev/kmsg", O_WRONLY | O_CLOEXEC), "/dev/kmsg");
    const sched_param first{1};
    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &first);
  }

  // Moves what is ready. Returns whether `other` can be read.
  bool step(int other) {
    while (const auto message = port_.next()) take(*message);
    std::array<pollfd, 5> watched = {{{port_.fd(), POLLIN, 0},
                                      {input_.empty() ? -1 : streams_.in.get(), POLLOUT, 0},
                                      {streams_.out.get(), POLLIN, 0},
                                      {streams_.err.get(), POLLIN, 0},
                                      {other, POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) port_.fill();
    if (watched[1].revents != 0) feed();
    if (watched[2].revents != 0 && !forward(streams_.out, false)) streams_.out.reset();
    if (watched[3].revents != 0 && !forward(streams_.err, true)) streams_.err.reset();
    return watched[4].revents != 0;
  }

  // Sends what the command wrote, without waiting for what it left in the background.
  void drain() {
    constexpr int kMostReads = 32;
    for (int i = 0; i < kMostReads && forward(streams_.out, false); ++i) continue;
    for (int i = 0; i < kMostReads && forward(streams_.err, true); ++i) continue;
  }

 private:
  void take(const protocol::Message& message) {
    if (const auto* size = std::get_if<protocol::Resize>(&message.body)) {
      const winsize window{size->rows, size->columns, 0, 0};
      ioctl(streams_.out.get(), TIOCSWINSZ, &window);
    } else if (const auto* closed = std::get_if<protocol::CloseOutput>(&message.body)) {
      // A terminal hangs up only when both of its descriptors are closed.
      if (isatty(streams_.out.get()) != 0) streams_.in.reset();
      (closed->is_error ? streams_.err : streams_.out).reset();
    } else if (std::get<protocol::Input>(message.body).end) {
      streams_.in.reset();
    } else {
      input_ = message.data;
      offered_ = input_.size();
    }
  }

  void feed() {
    const ssize_t done = write(streams_.in.get(), input_.data(), input_.size());
    if (done >= 0) {
      input_.erase(0, static_cast<size_t>(done));
      if (input_.empty()) port_.send({protocol::InputTaken{offered_}});
    } else if (errno != EAGAIN) {
      // The command has closed its input, so no more is asked for.
      streams_.in.reset();
    }
  }

  bool forward(const Fd& stream, bool is_error) {
    pollfd ready{stream.get(), POLLIN, 0};
    if (poll(&ready, 1, 0) == 0) return false;
    std::string data = read_some(stream.get());
    if (data.empty()) return false;
    if (!is_error) printed_ += data.size();
    if (log_ && !is_error && contains(data, "ok")) {
      write_all(log_.get(),
                "<15>" + std::string(protocol::kPrinted) + std::to_string(printed_) + "\n",
                "/dev/kmsg");
    }
    port_.send({protocol::Printed{is_error}, std::move(data)});
    return true;
  }

  Port& port_;
  Streams streams_;
  std::string input_;
  size_t offered_ = 0, printed_ = 0;
  Fd log_;
};

}  // namespace

pid_t start_daemon(const protocol::Run& job, const fs::path& log) {
  const auto open_log = [&] {
    return Fd(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644), log);
  };
  const Streams streams{Fd(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"), open_log(),
                        open_log()};
  const pid_t daemon = check(fork(), "fork");
  if (daemon == 0) become(job, streams);
  return daemon;
}

int run_job(const protocol::Run& job, Port& port) {
  Streams ours;
  Streams theirs;
  if (job.terminal) {
    int master = -1;
    int slave = -1;
    check(openpty(&master, &slave, nullptr, nullptr, nullptr), "openpty");
    for (const int fd : {master, slave}) fcntl(fd, F_SETFD, FD_CLOEXEC);
    ours = {Fd(master), Fd(fcntl(master, F_DUPFD_CLOEXEC, 0)), Fd()};
    theirs.in = Fd(slave);
  } else {
    make_pipe(theirs.in, ours.in);
    make_pipe(ours.out, theirs.out);
    make_pipe(ours.err, theirs.err);
  }

  const sigset_t children = job_signals();
  const Fd exits(signalfd(-1, &children, SFD_CLOEXEC), "signalfd");
  Relay relay(port, std::move(ours));
  if (job.marks) relay.mark_output();
  const pid_t command = check(fork(), "fork");
  if (command == 0) become(job, theirs);
  theirs = {};
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(job.limit);
  alarm(job.limit);

  for (;;) {
    if (!relay.step(exits.get())) continue;
    read_some(exits.get());
    // As init, the agent reaps the orphans too.
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child != command) continue;
      relay.drain();
      return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    if (job.limit > 0 && std::chrono::steady_clock::now() >= end) {
      kill(-command, SIGKILL);
      relay.drain();
      return protocol::kKilledAtLimit;
    }
  }
}

}  // namespace rdmalab::agent
