// SPDX-License-Identifier: GPL-2.0
// "run" and "shell": one leg and a command.

#include <fcntl.h>

#include "cli/disturbance_options.h"
#include "cli/options.h"
#include "suite/command.h"
#include "suite/workloads.h"

namespace rdmalab::cli {
namespace {

Job::Sink copy_to(int fd) {
  return [fd](std::string_view data) { write_all(fd, data, "cannot write the command's output"); };
}

// A process in the background would be stopped for reading its terminal, and nohup leaves an input
// that cannot be read.
int usable_input() {
  const bool background = isatty(STDIN_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) > 0 &&
                          tcgetpgrp(STDIN_FILENO) != getpgrp();
  return background || (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY ? -1 : STDIN_FILENO;
}

Job job_for(const Strings& argv, int input, bool terminal = false) {
  return {argv, {}, input, terminal, copy_to(STDOUT_FILENO), copy_to(STDERR_FILENO)};
}

struct Shell {
  SetOptions set;
  GuestOptions guest = {.given = {}, .timeout = 0};
  DisturbanceOptions disturbances;
  std::string workload, base;
  bool gdb = false;
  Strings command;

  void add_to(CLI::App& app) {
    set.add_set_options(app);
    guest.add_to(app);
    option(app, "--base", "REV", base, "Take out a tree's commits since this one")
        ->excludes("--patch", "--revert", "--source");
    disturbances.add_to(app);
    app.add_flag("--gdb", gdb, "Wait for gdb before the command starts")
        ->excludes("--timeout", "--lcov");
    option(app, "--workload", "NAME", workload, "Give the guest all that this workload needs");
    app.footer("The command and its arguments follow, after \"--\".");
  }

  // A command that judges a user's code gets a teardown.
  Leg leg(bool judges) {
    Leg leg = set.legs(guest.leg(false))[0];
    take_back_to(base, leg);
    const bool has_changes = leg.build.series.has_changes();
    guest.begin_lcov(has_changes);
    if (!workload.empty()) {
      const Strings own = prepare_workload(workload, leg);
      if (command.empty()) command = own;
    }
    // A debugger would step through the counters.
    if (has_changes && !gdb) leg.build.count_changes();
    disturbances.apply_to(leg);
    leg.teardown = guest.teardown.value_or(judges && leg.poisoned);
    leg.build.for_gdb = gdb;
    leg.once = true;
    show_program(leg, command[0]);
    return leg;
  }

  int run_on(const Leg& chosen, bool terminal) const {
    Experiment experiment{{chosen},
                          {command_suite(job_for(command, usable_input(), terminal))},
                          std::chrono::seconds(gdb ? 0 : guest.timeout)};
    // Only here does an image belong to one guest.
    for (Disk& disk : experiment.legs[0].machine.disks) {
      if (disk.image.empty() || chosen.peer) continue;
      disk.writes =
          access(disk.image.c_str(), W_OK) == 0 ? Disk::Writes::kKept : Disk::Writes::kRefused;
    }
    // Not in TMPDIR, which may be too long for the address of a socket.
    std::optional<ScratchFolder> for_gdb;
    if (gdb) experiment.legs[0].machine.debugger = for_gdb.emplace("/tmp").path() / "socket";
    Lab lab(experiment.legs);
    experiment.keep_going = true;
    Result result = run_experiment(lab, experiment).at(0);
    if (result.verdict == Verdict::kSkipped)
      throw Error("cannot run on {}: {}", result.kernel, result.detail);
    const Coverages coverages = coverages_of(lab, experiment.legs);
    fputs(indent(coverage_text(coverages), "rdmalab: ").c_str(), stderr);
    return status_of(result.outcome += log_outcome(chosen) += guest.end_lcov(coverages));
  }

  int run() {
    if (command.empty()) command = {"bash"};
    return run_on(leg(false), isatty(STDIN_FILENO) != 0);
  }
};

struct Run : Shell {
  Peer peer;
  std::string pcap;
  bool peer_stock = false, peer_patched = false;

  void add_to(CLI::App& app) {
    guest.timeout = GuestOptions().timeout;
    Shell::add_to(app);
    guest.add_guests_option(app);
    option(app, "--peer-kernel", "K", peer.kernel, "The second guest's, if it differs");
    app.add_flag("--peer-stock", peer_stock, "Leave our patches out of the second guest");
    app.add_flag("--peer-patched", peer_patched, "Patch the second guest despite --stock")
        ->excludes("--peer-stock");
    option(app, "--pcap", "FILE", pcap, "Save the link's frames, or InfiniBand's packets");
  }

  int run() {
    if (command.empty() && workload.empty())
      throw Error("name a command, as in \"rdmalab run -- rdma link\"");
    if (guest.guests == 1 && (!peer.kernel.empty() || peer_stock || peer_patched))
      throw Error("the --peer options go with --guests 2");
    Leg chosen = leg(true);
    if (gdb && chosen.peer) throw Error("--gdb goes with one guest");
    if (!pcap.empty() && !chosen.peer && !find_fabric(chosen.fabric).is_infiniband)
      throw Error("--pcap goes with --guests 2, or with --fabric {} or {}", kInfiniband.name,
                  kMlx5.name);
    const Fd packets = pcap.empty() ? Fd() : open_file(pcap, O_WRONLY | O_CREAT);
    chosen.subnet.capture = packets.get();
    if (chosen.peer)
      chosen.peer = {peer.kernel, peer_stock || (set.given.series.stock && !peer_patched),
                     packets.get()};
    return run_on(chosen, false);
  }
};

}  // namespace

const Subcommand kRun = {"run", "Run a command in a guest", action_of<Run>};
const Subcommand kShell = {"shell", "Open a terminal in a guest", action_of<Shell>};

}  // namespace rdmalab::cli
