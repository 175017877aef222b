// SPDX-License-Identifier: GPL-2.0
#include "series/backport.h"
#include "base/step.h"
#include "cli/commands.h"
#include "report/table.h"

namespace rdmalab::cli {
namespace {

// `done` says whether the patches that apply were committed.
void print_attempts(const Attempts& attempts, bool done, bool json) {
  std::vector<Strings> table = {{"patch", "feature", "result"}};
  Json list = Json::array();
  for (const auto& [patch, state, places] : attempts) {
    const std::string result = state == PatchState::kPresent     ? "already there"
                               : state == PatchState::kNeedless  ? "not needed"
                               : state == PatchState::kConflicts ? "conflicts"
                               : done                            ? "applied"
                                                                 : "applies";
    table.push_back(
        {patch.name, patch.feature, result + (places.empty() ? "" : " in " + join(places, "; "))});
    list.push_back({{"name", patch.name},
                    {"feature", patch.feature},
                    {"subject", patch.subject()},
                    {"result", result},
                    {"places", places}});
  }
  print(json, {{"patches", list}}, format_table(table));
}

struct BackportOptions {
  std::string tree, format_patch;
  Strings features;
  bool keep_abi = false, sign_off = false, json = false;
  bool dry_run = false, resolve = false, resume = false, abort = false;

  void add_to(CLI::App& app) {
    option(app, "--tree", "DIR", tree, "The top of the tree")->required();
    option(app, "--feature", "NAME", features,
           "A feature or an extra; by default the five features");
    app.add_flag("--keep-abi", keep_abi, "Include the shim that keeps the CRCs");
    app.add_flag("--signoff", sign_off, "Add your Signed-off-by");
    auto& mode = *app.add_option_group("Mode")->require_option(0, 1);
    mode.add_flag("--dry-run", dry_run, "Only say what would happen");
    option(mode, "--format-patch", "DIR", format_patch, "Only write files for git am");
    mode.add_flag("--resolve", resolve, "Stop at a conflict, for you to resolve");
    mode.add_flag("--continue", resume, "Go on after resolving a conflict");
    mode.add_flag("--abort", abort, "Undo a backport that has stopped");
    json_flag(app, json);
  }

  int run() const {
    const std::vector<Patch> patches = patches_for(features, keep_abi);
    Backport backport(tree);
    if (abort) {
      backport.abort();
      return 0;
    }

    const Attempts attempts = resume    ? backport.resume()
                              : dry_run ? backport.survey(patches)
                              : format_patch.empty()
                                  ? backport.commit(patches, sign_off, resolve)
                                  : backport.format(patches, sign_off, format_patch);
    const bool conflict = has_conflict(attempts);
    const bool stopped = conflict && (resolve || resume);
    const bool commits = !dry_run && format_patch.empty();
    print_attempts(attempts, commits && (!conflict || stopped), json);
    fflush(stdout);
    if (stopped) {
      progress(fmt::format(
          "stopped at {}. Edit the marked places, and run again with --continue; --abort "
          "undoes it all",
          attempts.back().patch.name));
    } else if (conflict) {
      progress("the tree is unchanged; to resolve the conflict in it, run again with --resolve");
    }
    return conflict ? kExitFailed : 0;
  }
};

}  // namespace

const Subcommand kBackport = {"backport", "Commit the features to your kernel's git tree",
                              action_of<BackportOptions>};

}  // namespace rdmalab::cli
