// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "commands/commands.h"
#include "commands/lab.h"
#include "guest/pair.h"
#include "guest/terminal.h"
#include "util/error.h"

namespace rdmalab::commands {
namespace {

Job::Sink copy_to(int fd) {
  return [fd](std::string_view data) { write_all(fd, data, "cannot write the command's output"); };
}

// A process in the background would be stopped for reading its terminal.
int usable_input() {
  const bool background = isatty(STDIN_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) > 0 &&
                          tcgetpgrp(STDIN_FILENO) != getpgrp();
  return background ? -1 : STDIN_FILENO;
}

Job job_for(const Strings& argv, int input, bool terminal = false) {
  return {argv, {}, input, terminal, copy_to(STDOUT_FILENO), copy_to(STDERR_FILENO)};
}

Setup prepare_for(Lab& lab, const std::string& kernel, bool stock, const Strings& argv) {
  Setup setup = lab.prepare(kernel, stock);
  if (std::error_code ignored; contains(argv[0], "/") && fs::is_regular_file(argv[0], ignored)) {
    setup.guest.visible.push_back(fs::canonical(argv[0]));
  }
  return setup;
}

int run_alone(const Options& options, const Strings& argv, bool terminal) {
  Lab lab(options);
  Setup setup = prepare_for(lab, options.kernel(), options.stock, argv);
  // Not in TMPDIR, which may be too long for the address of a socket.
  std::optional<ScratchFolder> for_gdb;
  if (options.gdb) setup.guest.debugger = for_gdb.emplace("/tmp").path() / "socket";
  const std::unique_ptr<Guest> guest = lab.start(setup);
  if (options.gdb) guest->wait_for_debugger();

  const Outcome outcome = guest->watch(options.gdb ? std::chrono::seconds(0) : lab.timeout(), [&] {
    std::optional<RawTerminal> raw;
    if (terminal) raw.emplace();
    return guest->run(job_for(argv, usable_input(), terminal));
  });
  return status_of(outcome.guest_usable() ? guest->conclude(outcome) : outcome);
}

int run_pair(const Options& options) {
  Lab lab(options);
  if (lab.chosen_fabric() == kInfiniband)
    throw Error("--guests 2 joins guests by Ethernet; InfiniBand has two adapters in one guest");
  if (options.gdb) throw Error("--gdb goes with one guest");
  if (!options.peer_kernel.empty()) check_kernel_name(options.peer_kernel);
  const Cable cable(options.pcap);

  const bool peer_stock = options.peer_stock || (options.stock && !options.peer_patched);
  std::array setups = {
      prepare_for(lab, options.kernel(), options.stock, options.command),
      prepare_for(lab, options.peer_kernel.empty() ? options.kernel() : options.peer_kernel,
                  peer_stock, options.command)};
  for (unsigned rank = 0; rank < 2; ++rank) setups.at(rank).guest.plug = cable.end(rank);
  const std::array guests = {lab.start(setups[0]), lab.start(setups[1])};
  return status_of(run_in_both(
      {guests[0].get(), guests[1].get()},
      {job_for(options.command, usable_input()), job_for(options.command, -1)}, lab.timeout()));
}

}  // namespace

int run(const Options& options) {
  if (options.command.empty()) throw Error("name a command, as in \"rdmalab run -- rdma link\"");
  if (options.guests == 2) return run_pair(options);
  if (!options.pcap.empty() || !options.peer_kernel.empty() || options.peer_stock ||
      options.peer_patched) {
    throw Error("--pcap and the --peer options go with --guests 2");
  }
  return run_alone(options, options.command, false);
}

int shell(const Options& options) {
  return run_alone(options, options.command.empty() ? Strings{"bash"} : options.command,
                   isatty(STDIN_FILENO) != 0);
}

}  // namespace rdmalab::commands
