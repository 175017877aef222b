// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "commands/commands.h"
#include "commands/lab.h"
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

int run_job(const Options& options, const Strings& argv, bool terminal) {
  Lab lab(options);
  Setup setup = lab.prepare(options.kernel(), options.stock);
  if (std::error_code ignored; contains(argv[0], "/") && fs::is_regular_file(argv[0], ignored)) {
    setup.guest.visible.push_back(fs::canonical(argv[0]));
  }
  const std::unique_ptr<Guest> guest = lab.start(setup);

  Outcome outcome = guest->watch(lab.timeout(), [&] {
    std::optional<RawTerminal> raw;
    if (terminal) raw.emplace();
    return guest->run(
        {argv, {}, usable_input(), terminal, copy_to(STDOUT_FILENO), copy_to(STDERR_FILENO)});
  });
  if (outcome.guest_usable()) {
    if (const Outcome leaks = guest->scan_for_leaks(); !leaks.guest_usable()) outcome = leaks;
  }
  if (!outcome.guest_usable()) throw GuestFailure(outcome);
  return outcome.status;
}

}  // namespace

int run(const Options& options) {
  if (options.command.empty()) throw Error("name a command, as in \"rdmalab run -- rdma link\"");
  return run_job(options, options.command, false);
}

int shell(const Options& options) {
  return run_job(options, options.command.empty() ? Strings{"bash"} : options.command,
                 isatty(STDIN_FILENO) != 0);
}

}  // namespace rdmalab::commands
