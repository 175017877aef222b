// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/cache.h"

namespace rdmalab {

enum class Accelerator {
  kEmulation,
  kKvm,
  kCounting,  // emulation of one CPU, whose clock advances a nanosecond for each instruction
};

// One end of the Ethernet link between two guests.
struct Backend {
  unsigned rank = 0;
  int socket = -1;
  int capture = -1;  // a file for the frames, if any
};

// The hardware of a guest.
struct Machine {
  uint64_t memory_mib = 1024;
  Strings writable = {};  // folders of the host
  std::optional<Backend> link = {};
  fs::path debugger = {};  // a socket for gdb
  Accelerator accelerator = Accelerator::kEmulation;
  bool plain = false;         // QEMU's usual machine and an untuned kernel, to compare boots with
  size_t guests_at_once = 1;  // that share the host's cores, with this one
};

// What a machine starts from.
struct BootImage {
  fs::path kernel;
  bool acpi = true;  // without it, the kernel finds its devices on the command line
  std::string initramfs;
};

// Whether the text of /proc/cpuinfo promises hardware virtualisation.
bool cpu_can_virtualise(std::string_view cpuinfo);

// KVM if a guest has been seen to start under it since this machine booted, and else emulation.
// RDMALAB_ACCEL=tcg never tries, and RDMALAB_ACCEL=kvm tries whatever the CPU says.
Accelerator choose_accelerator(Cache& cache, const BootImage& image);

// Makes `ours` one end of a socket, and returns the other.
Fd connect_pair(Fd& ours);

// A running QEMU. It has no way to any network, and dies with this object or this process.
class Qemu {
 public:
  // Restores `snapshot` if that is not empty.
  Qemu(const Machine& machine, const BootImage& image, const fs::path& snapshot);

  int console() const { return console_.get(); }
  int port() const { return port_.get(); }
  // What QEMU itself has complained of.
  std::string errors() const { return trim(read_from_start(errors_)); }

  // Writes the machine's state to `file`, and lets it run on.
  void save(const fs::path& file);
  // The magic SysRq key, which works when the agent does not.
  void sysrq(char key);
  void pause() { ask("stop"); }
  void wait_until_resumed();

 private:
  // A QMP command; the result is its "status", if it has one. `file` goes along with it.
  std::string ask(const std::string& command, const std::string& arguments = "{}", int file = -1);
  // Repeats `query` while its status is one of `passing`, and returns the first that is not.
  std::string ask_while(const std::string& query, const Strings& passing);
  void resume();

  Fd console_, port_, monitor_;
  Fd errors_ = memory_file();
  std::string from_monitor_;
  bool greeted_ = false;
  std::optional<Process> process_;
};

}  // namespace rdmalab
