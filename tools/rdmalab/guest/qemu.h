// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/process.h"

namespace rdmalab {

inline constexpr const char* kQemu = "qemu-system-x86_64";

enum class Accelerator {
  kEmulation,
  kKvm,
  kCounting,  // emulation of one CPU, whose clock advances a nanosecond for each instruction
};

// One end of the link between two guests.
struct Plug {
  unsigned rank = 0;
  int socket = -1;
  int capture = -1;  // a file for the frames, if any
};

// The hardware of a guest.
struct Machine {
  fs::path kernel;
  bool acpi = true;  // without it, the kernel finds its devices on the command line
  uint64_t memory_mib = 0;
  std::vector<fs::path> writable = {};
  std::optional<Plug> plug = {};
  fs::path debugger = {};  // a socket for gdb
  Accelerator accelerator = Accelerator::kEmulation;
  bool plain = false;       // QEMU's usual PC and an untuned kernel, to compare boots with
  bool one_thread = false;  // emulated CPUs take turns on one of the host's
};

// The descriptors that QEMU inherits. Without a snapshot it boots.
struct QemuFiles {
  int console = -1;
  int port = -1;
  int monitor = -1;
  int initramfs = -1;
  int snapshot = -1;
};

// Makes `ours` one end of a socket, and returns the other.
Fd connect_pair(Fd& ours);

Strings qemu_arguments(const Machine& machine, const QemuFiles& files);

// A running QEMU. It has no way to any network, and dies with this object or this process.
class Qemu {
 public:
  // Restores `snapshot` if that is not empty.
  Qemu(const Machine& machine, const std::string& initramfs, const fs::path& snapshot);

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
