// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <list>

#include "base/cache.h"
#include "vm/file_server.h"
#include "vm/kernel_log.h"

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

// Blank unless it has an image.
struct Disk {
  uint64_t mib = 0;
  fs::path image = {};
  bool keeps_writes = false;  // in the image; otherwise they end with the guest
};

// The serial number of a machine's disk is this and its index.
inline constexpr std::string_view kDiskSerial = "rdmalab";

inline constexpr unsigned kUsualCpus = 2;

// The hardware of a guest.
struct Machine {
  uint64_t memory_mib = 1024;
  Strings writable = {};  // folders of the host
  std::optional<Backend> link = {};
  fs::path debugger = {};  // a socket for gdb
  Accelerator accelerator = Accelerator::kEmulation;
  bool plain = false;         // with PCI and an untuned kernel, to compare boots with
  size_t guests_at_once = 1;  // that share the host's cores, with this one
  Strings arguments = {};     // for its kernel, on top of the lab's
  LogCopy log = {};
  unsigned cpus = kUsualCpus;
  std::vector<Disk> disks = {};
  Strings qemu_arguments = {};

  // What its kernel needs
  bool pci = false;   // in place of virtio-mmio
  bool fuse = false;  // in place of 9p
};

// Throws if it has more devices than virtio slots.
void check_slots(const Machine& machine);

// As the kernel splits them. Throws if they cannot go on its command line.
Strings split_arguments(const std::string& text);
// Throws if they are too long for it.
void check_arguments(const Strings& arguments);
std::string kernel_arguments(const Machine& machine);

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
Accelerator choose_accelerator(Cache& cache, const BootImage& image, bool pci);

// Makes `ours` one end of a socket, and returns the other.
Fd connect_pair(Fd& ours);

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
  void start(const Machine& machine, const BootImage& image, bool restores);
  void migrate(const std::string& command);
  // What QEMU itself has complained of.
  std::string errors() const { return trim(read_from_start(errors_)); }

  Fd console_, port_, log_port_, monitor_;
  Fd errors_ = memory_file(), memory_ = memory_file(), state_;
  std::pair<int, int> version_;
  std::string from_monitor_, reply_, death_;
  bool ended_ = false;
  std::list<FileServer> servers_;
  std::optional<Process> process_;
};

}  // namespace rdmalab
