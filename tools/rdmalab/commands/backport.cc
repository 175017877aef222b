// SPDX-License-Identifier: GPL-2.0
#include "backport/backport.h"

#include "commands/commands.h"
#include "report/json.h"
#include "report/table.h"
#include "util/error.h"
#include "util/step.h"

namespace rdmalab::commands {
namespace {

// `done` says whether the patches that apply were committed.
void print(const Attempts& attempts, bool done, bool json) {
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
  fmt::print("{}", json ? json_document({{"patches", list}}) : format_table(table));
}

}  // namespace

int backport(const Options& options) {
  const std::vector<Patch> patches = patches_for(options.features, options.keep_abi);
  Backport backport(options.tree);
  if (options.abort) {
    backport.abort();
    return 0;
  }

  const Attempts attempts = options.resume    ? backport.resume()
                            : options.dry_run ? backport.survey(patches)
                            : options.format_patch.empty()
                                ? backport.commit(patches, options.sign_off, options.resolve)
                                : backport.format(patches, options.sign_off, options.format_patch);
  const bool conflict = has_conflict(attempts);
  const bool stopped = conflict && (options.resolve || options.resume);
  const bool commits = !options.dry_run && options.format_patch.empty();
  print(attempts, commits && (!conflict || stopped), options.json);
  fflush(stdout);
  if (stopped) {
    progress(
        fmt::format("stopped at {}. Mend the marked places, and run again with --continue; --abort "
                    "undoes it all",
                    attempts.back().patch.name));
  } else if (conflict) {
    progress("the tree is unchanged; to mend the conflict in it, run again with --resolve");
  }
  return conflict ? kExitFailed : 0;
}

}  // namespace rdmalab::commands
