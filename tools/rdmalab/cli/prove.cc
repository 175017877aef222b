// SPDX-License-Identifier: GPL-2.0
// A reproducer on legs before and after a user's patches, or our own tests around ours.

#include <csignal>

#include "base/codec.h"
#include "cli/options.h"
#include "experiment/search.h"
#include "experiment/selection.h"
#include "report/proof.h"
#include "report/results.h"
#include "suite/command.h"
#include "suite/gtest.h"
#include "suite/workloads.h"

namespace rdmalab::cli {
namespace {

constexpr unsigned kUsualRepeats = 3, kUsualSearchSeconds = 600;
constexpr const char* kUsage = "as in \"rdmalab prove --patch fix.mbox -- ./reproduce\"";

// This command line as a shell takes it, without the files that it writes.
std::string command_to_repeat() {
  const Strings given = split(read_file("/proc/self/cmdline"), '\0');
  Strings kept = {"rdmalab"};
  bool is_ours = true;
  for (size_t i = 1; i < given.size(); ++i) {
    const std::string& word = given[i];
    is_ours = is_ours && word != "--";
    if (is_ours &&
        contains(words("--report --junit --log --lcov --json"), word.substr(0, word.find('=')))) {
      if (word != "--json" && !contains(word, "=")) ++i;
      continue;
    }
    kept.push_back(word);
  }
  return printable(shell_text(kept));
}

// Those that `parser` was given, apart from `dropped`.
Strings options_without(const CLI::App& parser, const std::string& dropped) {
  Strings kept;
  std::map<const CLI::Option*, size_t> uses;
  for (const CLI::Option* given : parser.parse_order()) {
    if (contains(words(dropped), given->get_name())) continue;
    kept.push_back(given->get_name());
    if (given->get_expected_min() > 0) kept.push_back(given->results().at(uses[given]++));
  }
  return kept;
}

bool is_interrupted(const Proofs& proofs) {
  return proofs.back().search && proofs.back().search->is_interrupted;
}

struct Prove {
  SetOptions set;
  GuestOptions guest;
  Strings features, command;
  SuiteOptions tests;
  std::string base, report, junit;
  std::optional<unsigned> repeat, search;
  unsigned seed = 1;
  bool gdb = false, json = false;
  const CLI::App* parser = nullptr;

  void add_to(CLI::App& app) {
    parser = &app;
    set.add_set_options(app, true);
    option(app, "--base", "REV", base, "Prove a tree's commits since this one")
        ->excludes("--patch", "--revert", "--source");
    tests.add_to(app);
    option(app, "--repeat", "N", repeat, "How often each side runs; by default 3")
        ->check(CLI::Range(1, 1000).description(""));
    option(app, "--search", "SECONDS", search, "How long to seek a disturbance; by default 600")
        ->check(CLI::Range(1, 1'000'000).description(""));
    option(app, "--seed", "N", seed, "For the search; by default 1");
    guest.add_to(app);
    guest.add_guests_option(app);
    app.add_flag("--gdb", gdb, "Wait for gdb on each side")
        ->excludes("--program", "--suite", "--guests", "--timeout", "--lcov", "--search");
    option(app, "--report", "FILE", report, "Also write text for a review mail");
    option(app, "--junit", "FILE", junit, "Also write a JUnit report");
    option(app, "--feature", "NAME", features, "With no patch of yours: which of ours to prove");
    json_flag(app, json);
    app.footer("A command that reproduces the fault may follow, after \"--\".");
  }

  Experiment experiment_on(const Leg& leg, const Suites& suites) const {
    return {{leg},
            suites,
            std::chrono::seconds(gdb ? 0 : guest.timeout),
            repeat.value_or(gdb ? 1 : kUsualRepeats)};
  }

  int run_ours() const {
    const Strings known = words(
        "--kernel --debug --ksrc --allow-abi-change --feature --base --teardown --no-teardown "
        "--log "
        "--repeat --json");
    for (const CLI::Option* given : parser->parse_order()) {
      if (!contains(known, given->get_name()))
        throw Error("{} goes with a patch and a command, {}", given->get_name(), kUsage);
    }
    if (set.kernels.size() > 1) throw Error("several -k go with a patch and a command, {}", kUsage);
    Leg leg = set.legs(guest.leg(true))[0];
    // Without the shim the CRCs change, which is the point of it.
    leg.build.allow_abi_change = true;
    const std::vector<Patch> patches =
        features.empty() ? all_patches() : patches_for(features, true);
    Lab lab({leg, stock_beside(leg, base)}, own_suites_packages());
    const Kernel& kernel = lab.kernel(leg.build.kernel);
    std::vector<PatchProof> proofs;
    Outcome trouble;
    for (const Patch& patch : patches) {
      if (is_irrelevant(state_of(patch, kernel.source))) continue;
      const auto& proof =
          proofs.emplace_back(prove_patch(lab, experiment_on(leg, {}), base, patch)).proof;
      if (proof && !proof->error.empty())
        trouble += {.error = patch.name + " proves nothing; " + proof->error};
    }
    if (std::ranges::none_of(proofs, &PatchProof::applicable))
      trouble += {.error = "nothing was proven, since this kernel needs none of those patches\n"};
    print(json, series_proof_json(kernel, proofs), series_proof_text(kernel, proofs));
    status_of(trouble += log_outcome(leg));
    return std::ranges::all_of(proofs, &PatchProof::is_settled) ? 0 : kExitFailed;
  }

  bool searches() const { return search || (command.empty() && !tests.any()); }

  void check_search() const {
    if (!searches() && parser->count("--seed") > 0) throw Error("--seed goes with --search");
    if (!searches()) return;
    if (gdb) throw Error("--gdb goes with a command, {}", kUsage);
    if (guest.guests > 1)
      throw Error("the search has both ends in one guest; --guests 2 goes with a command");
    if (guest.teardown == false) throw Error("the search needs teardown to see leaks");
  }

  SearchRequest search_on(Lab& lab, const Leg& leg) const {
    SearchRequest request{
        static_cast<double>(search.value_or(kUsualSearchSeconds)), seed, {}, tests.filter, {}};
    if (!command.empty()) request.subjects = {command_subject(command)};
    if (tests.any() && (tests.suites != Strings{kWorkloads.name} || !tests.program.empty())) {
      if (!base.empty())
        throw Error("the search of a suite takes --patch or --revert, and not --base");
      Strings replay = {"test", "--filter", tests.filter};
      for (const std::string& suite : tests.suites) append(replay, {"--suite", suite});
      if (!tests.program.empty()) append(replay, {"--program", tests.program});
      for (const Suite& suite : tests.make(lab, {leg}, 1))
        request.subjects.push_back({"the suite of " + suite.names.at(0), suite, replay});
      if (request.subjects.empty()) throw Error("no test matches \"{}\"", tests.filter);
    }
    const std::string both =
        "--kernel --repeat --search --seed --report --junit --json --log --lcov --suite --program "
        "--filter --fabric --timeout ";
    const Series& series = leg.build.series;
    const bool reverting = series.patches.empty() && !series.reverts.empty();
    request.options = {options_without(*parser, both + (reverting                ? ""
                                                        : series.patches.empty() ? "--source"
                                                                                 : "--patch")),
                       options_without(*parser, both + (reverting ? "--revert --base" : ""))};
    for (Strings& options : request.options) {
      if (!set.kernels.empty()) options.insert(options.begin(), {"-k", leg.build.kernel.name});
    }
    return request;
  }

  std::vector<Leg> legs() const {
    if (!features.empty()) throw Error("--feature proves our own patches, by our own tests");
    check_search();
    if (!command.empty() && tests.any())
      throw Error("name either a command, or a --suite or --program, {}", kUsage);
    if (!command.empty() && tests.filter != "*")
      throw Error("--filter goes with --suite or --program");
    if (!set.has_changes() && base.empty())
      throw Error("name what to prove with --patch, --revert, --source or --base, {}", kUsage);
    std::vector<Leg> all = set.legs(guest.leg(true));
    guest.begin_lcov(true);
    prepare_suites(tests.suites, all);
    for (Leg& leg : all) {
      leg.build.for_gdb = gdb;
      if (!command.empty()) show_program(leg, command[0]);
      take_back_to(base, leg);
      if (searches()) prepare_selection(leg);
    }
    return all;
  }

  Proofs prove(std::vector<Leg>& all) const {
    Lab lab(all);
    Proofs proofs;
    if (searches()) {
      for (const Leg& leg : all) {
        proofs.push_back(search_changes(lab, experiment_on(leg, {}), search_on(lab, leg)));
        if (is_interrupted(proofs)) break;
      }
      return proofs;
    }
    const Suites suites = tests.any() ? tests.make(lab, all, 1) : Suites{reproducer_suite(command)};
    if (suites.empty()) throw Error("no test matches \"{}\"", tests.filter);
    // Not in TMPDIR, which may be too long for the address of a socket.
    std::optional<ScratchFolder> for_gdb;
    if (gdb) for_gdb.emplace("/tmp");
    for (Leg& leg : all) {
      if (for_gdb) leg.machine.debugger = for_gdb->path() / "socket";
      proofs.push_back(prove_changes(lab, experiment_on(leg, suites)));
    }
    return proofs;
  }

  void void_reports(const std::string& cause) const {
    void_junit(junit, cause);
    write_report(report, "Outcome: none; " + trim(cause) + "\n", false);
  }

  int run() const {
    if (!set.has_changes() && command.empty() && !tests.any() && !search) return run_ours();
    void_reports("the run has not finished");
    std::vector<Leg> all;
    Proofs proofs;
    if (Outcome failure = attempt([&] { proofs = prove(all = legs()); }); !failure.clean())
      throw GuestFailure(failure += attempt([&] { void_reports(describe(failure)); }));

    const std::string text = proof_text(proofs);
    Outcome trouble = log_outcome(all[0]) += guest.end_lcov(rdmalab::coverages_of(proofs));
    trouble += attempt([&] { write_report(junit, junit_report(proof_results(proofs))); });
    trouble += attempt([&] {
      write_report(report, fmt::format("{}\nTested in QEMU with rdmalab " RDMALAB_VERSION
                                       ", {} its own patches. To repeat it:\n\n  {}\n",
                                       text, set.given.series.stock ? "without" : "with",
                                       command_to_repeat()));
    });
    // With no outcome at all, the text would only repeat the errors.
    const bool any = std::ranges::any_of(proofs, [](const auto& one) { return one.error.empty(); });
    print(json, proof_json(proofs), any ? text : "");
    for (const KernelProof& proof : proofs) trouble += {.error = proof.error};
    status_of(trouble);
    if (is_interrupted(proofs)) return 128 + SIGINT;
    return finding_of(proofs) == Finding::kProven ? 0 : kExitFailed;
  }
};

}  // namespace

const Subcommand kProve = {"prove", "Show that a test fails without a patch and passes with it",
                           action_of<Prove>};

}  // namespace rdmalab::cli
