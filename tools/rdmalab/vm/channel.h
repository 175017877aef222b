// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <atomic>

#include "agent/protocol.h"
#include "vm/outcome.h"
#include "vm/qemu.h"
#include "vm/suspension.h"

namespace rdmalab {

// The title of a fault that only a disturbed guest is given the time to show.
inline constexpr const char* kLockup = "lockup without a report";

// A command for the guest, and where its streams go.
struct Job {
  using Sink = std::function<void(std::string_view)>;

  Strings argv;
  Strings variables = {};
  int input = -1;  // none
  bool terminal = false;
  Sink out = {};
  Sink err = {};
  // As protocol::Run has them
  bool marks = false;
  unsigned limit = 0;
};

// The conversation with one guest: its agent, and its kernel's log. Every wait throws GuestFailure
// if the guest stops or the time runs out.
class Channel {
 public:
  Channel(const Machine& machine, const BootImage& image, const fs::path& snapshot);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  Qemu& qemu() { return qemu_; }
  KernelLog& log() { return log_; }

  // Waits end `limit` from now, or never if that is zero.
  void allow(std::chrono::seconds limit);
  // The same, but the time does not count in which a busy host gives the guest no core.
  void allow_running(std::chrono::seconds limit);
  // The same for run() alone, on top of that, and from any thread.
  void abandon_after(std::chrono::seconds limit);
  // Once that is set, the guest counts as stopped.
  void stop_when(const std::atomic<bool>* flag) { is_called_off_ = flag; }
  // The answer to the last request, or the agent's greeting. Throws Error if the agent says no.
  protocol::Message answer(const Job& output = {});
  protocol::Message call(const protocol::Message& request, const Job& output = {});
  std::string read(const std::string& file) { return call({protocol::ReadFile{file}}).data; }
  void write(const std::string& file, const std::string& data) {
    call({protocol::WriteFile{file}, data});
  }
  // Gives the guest the time and new randomness.
  void wake();
  // Those of lab_counts, in any state of a guest that has been woken. Throws if QEMU has died.
  std::vector<uint32_t> counts();
  // If a stream of ours fails, the command's is closed, and the error is thrown when it has ended.
  int run(const Job& job, const fs::path& folder);

  // Whether the agent sends records as they come. A guest that is to be saved must not.
  void follow_log(bool follow);
  // Starts the capture that `file` of the guest makes, and copies it to `fd` from now on.
  void capture(const std::string& file, int fd);
  // Ends the guest's life, with all that it wrote to its disks in them.
  void flush_disks();

  // Does `work`, whose result is a status, within `limit`. However that ends, the kernel is then
  // heard to the end.
  Outcome watch(std::chrono::seconds limit, const std::function<int()>& work);

 private:
  // A serial port of the agent's.
  struct Line {
    int fd;
    std::string outgoing = {}, incoming = {};

    void send(const protocol::Message& message) { outgoing += protocol::encode(message); }
    pollfd events() const;
    void move(const pollfd& ready);
  };

  // Moves what is ready. Returns whether `other` can be read.
  bool step(int other = -1);
  void read_log(const protocol::ReadLog& request);
  // Waits until the log has all that the kernel has recorded so far.
  void catch_up(bool show_blocked_tasks = false);
  // The same in any state of the guest.
  Outcome hear_kernel(const Outcome& so_far);

  Clock::duration suspended_ = time_suspended();  // as far as the user has been told
  Qemu qemu_;
  KernelLog log_;
  Line requests_{qemu_.port()}, records_{qemu_.log_port()};
  std::optional<Clock::time_point> deadline_;
  std::optional<Clock::duration> starved_;  // so far, if more of that is to move the deadline
  std::atomic<Clock::time_point> abandoned_ = Clock::time_point::max();
  const std::atomic<bool>* is_called_off_ = nullptr;
  const bool ends_at_fault_, hurried_;
  bool restored_, following_ = false;
  unsigned unanswered_ = 0;  // requests for the log
  int64_t taint_ = 0;
  struct {
    std::string file;
    int fd = -1;
    int64_t lost = 0, told = 0;
    Outcome failure;  // to write; it ends the capture, and not the work
  } capture_;
  int64_t last_log_ = 0;  // its address in the guest's memory
  std::shared_ptr<Counts> sums_;
  Strings chunks_;  // as lab_counts lists them
};

}  // namespace rdmalab
