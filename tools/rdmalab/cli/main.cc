// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include <csignal>

#include "base/step.h"
#include "cli/commands.h"
#include "vm/outcome.h"

namespace rdmalab::cli {
namespace {

constexpr std::array kSubcommands = {&kVerify,  &kRun,   &kShell,  &kTest,     &kBench,
                                     &kKernels, &kBuild, &kClean,  &kBackport, &kProve,
                                     &kAbi,     &kLoad,  &kUnload, &kClients,  &kRes};

int dispatch(int argc, char** argv) {
  CLI::App app("Builds the RDMA stack with five more features, and proves them in QEMU.",
               "rdmalab");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", "rdmalab " RDMALAB_VERSION);
  std::map<std::string, Action> actions;
  for (const Subcommand* one : kSubcommands)
    actions[one->name] = one->declare(*app.add_subcommand(one->name, one->summary));

  // CLI11 would read meaning into the brackets of a guest's command, so it never sees that.
  const Strings all(argv, argv + argc);
  const std::string name = argc > 1 && actions.contains(all[1]) ? all[1] : "";
  const bool takes_command = !name.empty() && !app.get_subcommand(name)->get_footer().empty();
  const auto dashes = takes_command ? std::ranges::find(all, "--") : all.end();
  try {
    app.parse(static_cast<int>(dashes - all.begin()), argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw Error("{}; {}see \"rdmalab {}--help\"", error.what(),
                takes_command ? "a command goes after \"--\", " : "",
                name.empty() ? "" : name + " ");
  }
  for (const CLI::App* chosen : app.get_subcommands())
    return actions[chosen->get_name()]({dashes + (dashes != all.end() ? 1 : 0), all.end()});
  fmt::print(stderr, "{}", app.help());
  return kExitLabError;
}

// Otherwise a file that we open would take the place of a closed stream.
void fill_standard_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

void print(bool json, const Json& body, const std::string& text) {
  fmt::print("{}", json ? json_document(body) : text);
}

}  // namespace rdmalab::cli

int main(int argc, char** argv) {
  using namespace rdmalab;
  using namespace rdmalab::cli;
  fill_standard_streams();
  // Not by way of an exception: the destructors of JSON values allocate too.
  std::set_new_handler([] {
    fputs("rdmalab: error: out of memory\n", stderr);
    _exit(kExitLabError);
  });
  // A closed pipe must not end us before a guest has been judged. Children get the usual action.
  signal(SIGPIPE, [](int) {});
  int status = 0;
  const Outcome outcome = attempt([&] {
    status = dispatch(argc, argv);
    checked(fflush(stdout), "cannot write the output");
  });
  if (outcome.clean()) return status;
  if (exit_status(outcome) == 128 + SIGPIPE) {
    signal(SIGPIPE, SIG_DFL);
    raise(SIGPIPE);
  }
  progress(trim(describe(outcome)));
  if (outcome.status != 0) progress(fmt::format("the command's own status was {}", outcome.status));
  return exit_status(outcome);
}
