// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/process.h"
#include "vm/machine.h"

namespace rdmalab {

// Throws if it has more devices than virtio slots.
void check_slots(const Machine& machine);

// How the cause of its death begins if it came from outside.
inline constexpr const char* kQemuKilled = "QEMU was killed";

// A running QEMU. It has no way to any network, and dies with this object or this process.
class Qemu {
 public:
  // Restores `snapshot` if that is not empty.
  Qemu(const Machine& machine, const BootImage& image, const fs::path& snapshot);

  int console() const { return console_.get(); }
  int port() const { return port_.get(); }
  int log_port() const { return log_port_.get(); }
  int monitor() const { return monitor_.get(); }

  // Reads the monitor, which must be readable.
  void hear();
  // Whether the guest has rebooted or powered off, or QEMU has died.
  bool has_ended() const { return ended_; }
  // Empty while QEMU lives.
  std::string cause_of_death() const { return death_; }
  Clock::duration time_starved() const { return process_->time_starved(); }
  double cpu_seconds() const { return process_->cpu_seconds(); }
  // It works after the guest's end too.
  std::string read_memory(int64_t address, size_t size);

  // Writes the machine's state to `file`, and lets it run on.
  void save(const fs::path& file);
  // The magic SysRq key, which works when the agent does not.
  void sysrq(char key);
  // That works when interrupts are off.
  void nmi() { ask("inject-nmi"); }
  void pause() { ask("stop"); }
  void wait_until_resumed();

 private:
  // A QMP command; the result is its "status", if it has one. `file` goes along with it.
  std::string ask(const std::string& command, const std::string& arguments = "{}", int file = -1);
  // Repeats `query` while its status is one of `passing`, and returns the first that is not.
  std::string ask_while(const std::string& query, const Strings& passing);
  void resume();
  void start(const Machine& machine, const BootImage& image, const Fd& snapshot);
  void migrate(const std::string& command, const Fd& file);
  // What QEMU itself has complained of.
  std::string errors() const { return trim(read_from_start(errors_)); }

  Fd console_, port_, log_port_, monitor_;
  Fd errors_ = memory_file(), memory_ = memory_file(), state_ = memory_file();
  std::pair<int, int> version_;
  std::string from_monitor_, reply_, death_;
  bool ended_ = false;
  Shares shares_;
  std::optional<Process> process_;
};

}  // namespace rdmalab
