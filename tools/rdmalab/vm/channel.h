// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <atomic>

#include "agent/protocol.h"
#include "vm/console.h"
#include "vm/qemu.h"

namespace rdmalab {

// The guest has stopped, or did not answer in time.
struct GuestLost : std::runtime_error {
  explicit GuestLost(bool late)
      : std::runtime_error(late ? "the guest does not answer" : "the guest stopped"),
        timed_out(late) {}
  bool timed_out;
};

// A command for the guest, and where its streams go.
struct Job {
  using Sink = std::function<void(std::string_view)>;

  Strings argv;
  Strings variables = {};
  int input = -1;  // none
  bool terminal = false;
  Sink out = {};
  Sink err = {};
};

// The conversation with one guest: its agent's port, and its console. All waits may throw
// GuestLost.
class Channel {
 public:
  Channel(const Machine& machine, const BootImage& image, const fs::path& snapshot);

  Qemu& qemu() { return qemu_; }
  Console& console() { return console_; }

  // Waits end `limit` from now, or never if that is zero.
  void allow(std::chrono::seconds limit);
  // The same on top of that, and from any thread.
  void abandon_after(std::chrono::seconds limit);
  // The answer to the last request, or the agent's greeting. Throws Error if the agent says no.
  protocol::Message answer();
  protocol::Message call(const protocol::Message& request);
  std::string read(const std::string& file) { return call({protocol::ReadFile{file}}).data; }
  void write(const std::string& file, const std::string& data) {
    call({protocol::WriteFile{file}, data});
  }
  int run(const Job& job, const fs::path& folder);
  // Waits until the console has all that was printed so far. Returns the kernel's taint.
  uint64_t sync();
  // Reads the console of a lost guest until it falls silent.
  void drain_console();

 private:
  void send(const protocol::Message& message) { outgoing_ += protocol::encode(message); }
  // Moves what is ready. Returns whether `other` can be read.
  bool step(int other = -1);

  Qemu qemu_;
  Console console_;
  std::string outgoing_, incoming_;
  std::optional<Clock::time_point> deadline_;
  std::atomic<Clock::time_point> abandoned_ = Clock::time_point::max();
  unsigned marks_ = 0;
};

// While it lives, every key goes to the guest, Ctrl-C too. The settings come back on a signal as
// well.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();
};

}  // namespace rdmalab
