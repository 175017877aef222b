// SPDX-License-Identifier: GPL-2.0
// The command line.

#include <fcntl.h>

#include <CLI/CLI.hpp>

#include "commands/commands.h"
#include "guest/guest.h"
#include "kernel/kernel.h"
#include "util/error.h"

namespace rdmalab {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "rdmalab " RDMALAB_VERSION);
    add_guest_commands();
    add_cache_commands();
    add_backport_commands();
    add_machine_commands();
  }

  int run(int argc, char** argv) {
    // CLI11 would read meaning into the brackets of a guest's command, so it never sees that.
    const Strings all(argv, argv + argc);
    if (argc > 1 && (all[1] == "run" || all[1] == "shell")) {
      const auto dashes = std::ranges::find(all, "--");
      if (dashes != all.end()) options_.command.assign(dashes + 1, all.end());
      argc = static_cast<int>(dashes - all.begin());
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      const auto named = app_.get_subcommands();
      const std::string name = named.empty() ? "" : named[0]->get_name() + " ";
      throw Error("{}; {}see \"rdmalab {}--help\"", error.what(),
                  name == "run " || name == "shell " ? "a command goes after \"--\", " : "", name);
    }
    if (chosen_ != nullptr) return chosen_(options_);
    fmt::print(stderr, "{}", app_.help());
    return kExitLabError;
  }

 private:
  using Action = int (*)(const Options&);

  CLI::App& command(const char* name, const char* summary, Action action) {
    return *app_.add_subcommand(name, summary)->callback([this, action] { chosen_ = action; });
  }

  // An option that can be given again, with one value each time.
  static CLI::Option* repeatable(CLI::App& command, const char* name, const char* type,
                                 Strings& values, const std::string& help) {
    return command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  void json_option(CLI::App& command) { command.add_flag("--json", options_.json, "Print JSON"); }

  void kernel_options(CLI::App& command, bool several) {
    const Strings names = known_kernel_names();
    auto* kernel = repeatable(
        command, "-k,--kernel", "K", options_.kernels,
        fmt::format("{}, running, or a kernel tree; by default {}", join(names, ", "), names[0]));
    if (!several) kernel->expected(1)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    build_options(command);
  }

  void build_options(CLI::App& command) {
    command.add_option("--ksrc", options_.kernel_source, "The source, for -k running")
        ->type_name("DIR");
    command.add_flag("--allow-abi-change", options_.allow_abi_change,
                     "Go on if an exported symbol's CRC changes");
  }

  void set_options(CLI::App& command, bool several_kernels = false) {
    kernel_options(command, several_kernels);
    command.add_flag("--stock", options_.stock, "Leave our patches out");
    repeatable(command, "--without", "PATCH", options_.omit, "Leave one of our patches out");
    repeatable(command, "--patch", "FILE", options_.patches, "Apply your own diff or mbox last");
  }

  void guest_options(CLI::App& command) {
    command.add_option("--fabric", options_.fabric, join(fabric_names(), " or "))->type_name("F");
    repeatable(command, "--module", "DIR", options_.modules, "Build and load a Kbuild folder");
    repeatable(command, "--device", "SHAPE", options_.devices,
               "Add a simulated device, such as switchdev:512");
    repeatable(command, "--rw", "DIR", options_.writable, "Let the guest write to a folder");
    command.add_option("--memory", options_.memory, "The guest's memory; by default 1G")
        ->type_name("SIZE");
    command
        .add_option("--timeout", options_.timeout,
                    "Seconds for a command or a test; 0 for no limit")
        ->type_name("S");
    command.add_flag("--cold", options_.cold, "Boot afresh, not from a snapshot");
    command.add_option("--topology", options_.topology, "For ib: the output of ibnetdiscover")
        ->type_name("FILE");
    command.add_option("--opensm-config", options_.opensm_config, "For ib: OpenSM's options")
        ->type_name("FILE");
    command.add_option("--qos-policy", options_.qos_policy, "For ib: OpenSM's QoS policy")
        ->type_name("FILE");
  }

  void peer_options(CLI::App& run) {
    run.add_option("--guests", options_.guests, "With 2, run it in two guests joined by a link")
        ->type_name("N")
        ->check(CLI::Range(1, 2).description(""));
    run.add_option("--peer-kernel", options_.peer_kernel, "The second guest's, if it differs")
        ->type_name("K");
    run.add_flag("--peer-stock", options_.peer_stock, "Leave our patches out of the second guest");
    run.add_flag("--peer-patched", options_.peer_patched, "Patch the second guest despite --stock")
        ->excludes("--peer-stock");
    run.add_option("--pcap", options_.pcap, "Save the link's frames")->type_name("FILE");
  }

  void add_guest_commands() {
    CLI::App& verify =
        command("verify", "Show each feature on stock beside patched", commands::verify);
    kernel_options(verify, false);
    repeatable(verify, "--without", "PATCH", options_.omit, "Leave one of our patches out");
    verify
        .add_option("--base", options_.base, "The revision of a kernel tree that counts as stock")
        ->type_name("REV");
    verify.add_flag("--as-is", options_.as_is, "Add none of our patches to the kernel's own code")
        ->excludes("--without");
    json_option(verify);

    CLI::App& run = command("run", "Run a command in a guest", commands::run);
    CLI::App& shell = command("shell", "Open a terminal in a guest", commands::shell);
    for (CLI::App* each : {&run, &shell}) {
      set_options(*each);
      guest_options(*each);
      each->add_flag("--gdb", options_.gdb, "Wait for gdb before the command starts");
      each->footer("The command and its arguments follow, after \"--\".");
    }
    peer_options(run);
    shell.preparse_callback([this](size_t) { options_.timeout = 0; });

    CLI::App& test =
        command("test", "Run the GoogleTest and KUnit suites in guests", commands::test);
    set_options(test, true);
    guest_options(test);
    test.add_option("--filter", options_.filter, "Which tests, as for --gtest_filter")
        ->type_name("F");
    test.add_option("--program", options_.program, "Run your own GoogleTest program")
        ->type_name("FILE")
        ->check(CLI::ExistingFile.description(""));
    test.add_flag("--list", options_.list, "Only print the names");
    test.add_option("--soak", options_.soak_minutes, "Run random operations in place of the suites")
        ->type_name("MINUTES")
        ->check(CLI::Range(0.01, 10'000.0).description(""))
        ->excludes("--filter", "--program", "--list", "--stock");
    test.add_option("--seed", options_.seed, "For the soak; by default a new one")
        ->type_name("N")
        ->needs("--soak");
    test.add_option("--junit", options_.junit, "Also write a JUnit report")->type_name("FILE");
    json_option(test);
    test.add_flag("--tap", options_.tap, "Print TAP")->excludes("--json");

    CLI::App& bench = command("bench", "Measure stock beside patched", commands::bench);
    kernel_options(bench, false);
    bench.add_option("--filter", options_.filter, "Which benchmarks")->type_name("F");
    bench.add_option("--rounds", options_.rounds, "How many samples of each; by default 5")
        ->type_name("N")
        ->check(CLI::Range(1, 1000).description(""));
    json_option(bench);
  }

  void add_cache_commands() {
    json_option(command("kernels", "List the kernels and the cache", commands::kernels));

    CLI::App& build = command("build", "Write the .ko files of the module set", commands::build);
    set_options(build);
    build.add_option("-o,--output", options_.output, "Where; by default rdmalab-modules")
        ->type_name("DIR");
    json_option(build);

    command("clean", "Empty the cache", commands::clean);
  }

  void add_backport_commands() {
    CLI::App& backport =
        command("backport", "Commit the features to your kernel's git tree", commands::backport);
    backport.add_option("--tree", options_.tree, "The top of the tree")
        ->type_name("DIR")
        ->required();
    repeatable(backport, "--feature", "NAME", options_.features,
               "A feature or an extra; by default the five features");
    backport.add_flag("--keep-abi", options_.keep_abi, "Include the shim that keeps the CRCs");
    backport.add_flag("--signoff", options_.sign_off, "Add your Signed-off-by");
    auto& mode = *backport.add_option_group("Mode")->require_option(0, 1);
    mode.add_flag("--dry-run", options_.dry_run, "Only say what would happen");
    mode.add_option("--format-patch", options_.format_patch, "Only write files for git am")
        ->type_name("DIR");
    mode.add_flag("--resolve", options_.resolve, "Stop at a conflict, for you to mend");
    mode.add_flag("--continue", options_.resume, "Go on after mending a conflict");
    mode.add_flag("--abort", options_.abort, "Undo a backport that has stopped");
    json_option(backport);

    CLI::App& prove =
        command("prove", "Show for each patch a test that fails without it", commands::prove);
    kernel_options(prove, false);
    repeatable(prove, "--feature", "NAME", options_.features,
               "A feature or an extra; by default all");
    prove.add_option("--base", options_.base, "The revision of a kernel tree before its backport")
        ->type_name("REV");
    json_option(prove);

    CLI::App& abi = command("abi", "Compare the set's exports with the kernel's", commands::abi);
    set_options(abi);
    from_option(abi);
    json_option(abi);
  }

  void from_option(CLI::App& command) {
    command.add_option("--from", options_.from, "Take modules that are already built")
        ->type_name("DIR");
  }

  void add_machine_commands() {
    CLI::App& load =
        command("load", "Swap the running kernel's RDMA modules for ours", commands::load);
    from_option(load);
    build_options(load);
    load.add_flag("--status", options_.status, "Only say which copy of each module is running");
    json_option(load);
    json_option(command("unload", "Swap them back", commands::unload));
    json_option(command("clients", "Show which client serves which device", commands::clients));

    CLI::App& res = command("res", "Decode raw dumps", commands::res);
    res.add_option("kind", options_.kind, "qp, cq, mr or srq")->type_name("");
    res.add_option("--dev", options_.device, "Only this device's")->type_name("NAME");
    res.add_option("--id", options_.id, "Only this object, with every field")->type_name("N");
    res.add_option("--from", options_.from, "A saved \"rdma res show -r -j\"; - is standard input")
        ->type_name("FILE");
    res.add_flag("--watch", options_.watch, "Go on, and show what changes")->excludes("--from");
    res.add_option("--interval", options_.interval, "Seconds between looks; by default 1")
        ->type_name("S")
        ->check(CLI::Range(0.01, 86'400.0).description(""))
        ->needs("--watch");
    res.add_option("--count", options_.count, "Stop after so many looks")
        ->type_name("N")
        ->needs("--watch");
    json_option(res);
  }

  CLI::App app_{"Builds the RDMA stack with five more features, and proves them in QEMU.",
                "rdmalab"};
  Options options_;
  Action chosen_ = nullptr;
};

// Otherwise a file that we open would take the place of a closed stream.
void fill_standard_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int fail(int status, const std::string& message) {
  fprintf(stderr, "rdmalab: %s\n", trim(message).c_str());
  return status;
}

}  // namespace
}  // namespace rdmalab

int main(int argc, char** argv) {
  using namespace rdmalab;
  fill_standard_streams();
  // Not by way of an exception: the destructors of JSON values allocate too.
  std::set_new_handler([] {
    fputs("rdmalab: error: out of memory\n", stderr);
    _exit(kExitLabError);
  });
  try {
    const int status = CommandLine().run(argc, argv);
    checked(fflush(stdout), "cannot write the output");
    return status;
  } catch (const GuestFailure& failure) {
    return fail(failure.status, failure.what());
  } catch (const std::system_error& error) {
    const bool full = error.code().value() == ENOSPC || error.code().value() == EDQUOT;
    return fail(kExitLabError, fmt::format("error: {}{}", error.what(),
                                           full ? "\nFree some space, run \"rdmalab clean\", or "
                                                  "set XDG_CACHE_HOME to a larger disk."
                                                : ""));
  } catch (const std::exception& error) {
    return fail(kExitLabError, fmt::format("error: {}", error.what()));
  }
}
