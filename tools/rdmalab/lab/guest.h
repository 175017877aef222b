// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "lab/boot.h"
#include "lab/trial.h"
#include "vm/source_lines.h"

namespace rdmalab {

inline constexpr std::chrono::seconds kLongestRequest{120};

// A running kernel with an active RDMA device and a root, and the user's devices and modules.
class Guest {
 public:
  // Throws GuestFailure if those break it, or take longer than `limit`.
  Guest(Cache& cache, Leg leg, const ModuleSet& set, std::chrono::seconds limit);

  const Leg& leg() const { return leg_; }
  // 1 for the second of a pair.
  unsigned rank() const { return leg_.machine.link ? leg_.machine.link->rank : 0; }
  // Until it has stopped, run out of time, or had a fault.
  bool is_usable() const { return usable_; }

  // As Channel::watch(), with files and lines in a fault.
  Outcome watch(std::chrono::seconds limit, const std::function<int()>& work);
  // In a trial the command is killed at the limit, and the guest goes on.
  Outcome run(Job job, std::chrono::seconds limit);
  // The commands between these are disturbed. There is no trace unless the guest is still usable.
  void begin_trial(const Trial& trial);
  std::optional<Trace> end_trial();
  // What the kernel has reported since the last work.
  Outcome listen() {
    return watch(kLongestRequest, [] { return 0; });
  }
  // The standard output of a command that must succeed.
  std::string output_of(const Strings& argv, std::chrono::seconds limit);
  // How often it has called a changed function so far.
  uint64_t calls_of_change();
  // If the leg has a debugger.
  void wait_for_debugger();

  // If the leg asks for it, ends the processes, removes the devices and unloads the modules. A step
  // that takes too long is a fault, and so is a leak of a changed module. Otherwise this only
  // listens.
  Outcome tear_down();
  // On a kernel with kmemleak, a leak is a fault. Others have none to report.
  Outcome scan_for_leaks();

  // If a disk keeps its writes, sees that it has them all. The guest can do nothing after this.
  Outcome flush_disks();

  // These belong inside watch().
  int run(Job job);
  void load(const Strings& modules) { boot_.load(*channel_, modules); }
  Channel& channel() { return *channel_; }

 private:
  // Its reports get the files and lines that the user knows.
  Outcome with_sources(Outcome outcome) const;
  void check_cpus(unsigned count);
  void find_disks(size_t count);
  std::chrono::seconds longest_step() const;
  // None if the guest cannot tell.
  Strings leak_suspects();

  const Leg leg_;
  const Boot boot_;
  const ModuleSet& set_ = boot_.set;
  Strings variables_;
  DebugFiles debug_files_;
  fs::path folder_ = fs::current_path();
  std::unique_ptr<Channel> channel_;
  bool usable_ = true;
  std::optional<Trial> trial_;
  bool has_library_ = false, was_disturbed_ = false;
  std::string own_mounts_;  // from before the user's work
  std::string symbols_;     // from before the modules were unloaded
};

// Appends to `text`. Past a limit it drops the middle, and says so there.
Job::Sink keep_in(std::string& text);
// A command of which both streams go there.
inline Job job_into(std::string& text, const Strings& argv) {
  return {.argv = argv, .out = keep_in(text), .err = keep_in(text)};
}

}  // namespace rdmalab
