// SPDX-License-Identifier: GPL-2.0
#include "report/backport.h"

#include "base/codec.h"
#include "report/table.h"

namespace rdmalab {
namespace {

std::string result_of(const Pick& pick, bool committed) {
  using enum Pick::State;
  static const std::map<Pick::State, std::string> kResults = {{kPresent, "already there"},
                                                              {kNeedless, "not needed"},
                                                              {kConflicts, "conflicts"},
                                                              {kDropped, "dropped"}};
  if (pick.state != kApplies) return kResults.at(pick.state);
  if (pick.breaks_abi) return "changes the ABI";
  return !pick.build_error.empty() ? "does not compile" : committed ? "applied" : "applies";
}

// `with_cves` says whether there were records to look in.
Json commits_json(const std::vector<Related>& commits, const char* cause, bool with_cves) {
  Json list = Json::array();
  for (const Related& commit : commits) {
    list.push_back({{"id", short_id(commit.id)},
                    {"commit", commit.id},
                    {"subject", commit.subject},
                    {cause, commit.cause},
                    {"claimed_by", commit.claimant}});
    if (with_cves) list.back()["cves"] = commit.cves;
  }
  return list;
}

std::string commits_text(const std::vector<Related>& commits, const char* cause) {
  std::string text;
  for (const Related& commit : commits) {
    Strings notes = {commit.cause.empty() ? "names no cause"
                                          : cause + (" " + short_id(commit.cause))};
    append(notes, commit.cves);
    if (!commit.claimant.empty())
      notes.push_back(commit.claimant == commit.id
                          ? "in the history, but undone"
                          : short_id(commit.claimant) + " claims to be it");
    text += fmt::format("{} {} ({})\n", short_id(commit.id), commit.subject, join(notes, "; "));
  }
  return text;
}

bool is_ours(const Pick& pick) {
  return pick.source == Pick::Source::kOurs;
}

// A user need not hear of our patches for older trees.
Picks shown(Picks picks) {
  std::erase_if(picks, [](const Pick& pick) {
    return pick.state == Pick::State::kNeedless &&
           is_irrelevant({find_patch(pick.patch.name), PatchState::kNeedless});
  });
  return picks;
}

std::string remarks_on(const Pick& pick) {
  std::string text;
  const auto add = [&](const char* title, const std::string& body) {
    if (!body.empty())
      text += fmt::format("\n{} {}:\n{}", pick.patch.name, title, indent(body, "  "));
  };
  if (!is_ours(pick)) add("conflicts in", join(pick.places, "\n"));
  add("has these hunks that fail", pick.hunks);
  add("fixes", join(pick.cves, "\n"));
  if (!pick.claimant.empty())
    add("changes the tree, although this commit claims to be it", short_id(pick.claimant));
  std::string commits;
  for (const Related& one : pick.prerequisites)
    commits += short_id(one.id) + " " + one.subject + "\n";
  add(pick.only_candidates ? "has these candidates for prerequisites; the search found no least set"
                           : "applies after these prerequisites, which were not added",
      commits);
  add("differs from upstream", pick.range_diff);
  add("does not compile", pick.build_error);
  add("is not checked where the configuration leaves it out", join(pick.uncompiled, "\n"));
  add("changes the CRCs of", join(pick.changed_exports, "\n"));
  add("removes the exports", join(pick.removed_exports, "\n"));
  return text;
}

}  // namespace

std::string lacking_text(const Lacking& lacking) {
  return printable(commits_text(lacking.prerequisites, "needed for") +
                   commits_text(lacking.fixes, "fixes"));
}

Json lacking_json(const Lacking& lacking, bool with_cves) {
  return {{"prerequisites", commits_json(lacking.prerequisites, "for", with_cves)},
          {"later_fixes", commits_json(lacking.fixes, "fixes", with_cves)}};
}

std::string backport_text(const Backport& backport) {
  if (backport.picks.empty()) return {};
  std::vector<Strings> table = {is_ours(backport.picks[0]) ? Strings{"patch", "feature", "result"}
                                                           : Strings{"patch", "result", "subject"}};
  std::string remarks;
  for (const Pick& pick : shown(backport.picks)) {
    const std::string& name = pick.patch.name;
    std::string result = result_of(pick, backport.committed);
    if (pick.state == Pick::State::kPresent && !pick.commit.empty())
      result += " as " + short_id(pick.commit);
    if (is_ours(pick) && !pick.places.empty()) result += " in " + join(pick.places, "; ");
    table.push_back(is_ours(pick) ? Strings{name, find_patch(name).feature, result}
                                  : Strings{name, result, pick.patch.subject});
    remarks += remarks_on(pick);
  }
  const auto all = [&](auto&& test) { return std::ranges::all_of(backport.picks, test); };
  if (backport.built && all([](const Pick& pick) { return pick.build_error.empty(); })) {
    const bool same = all([](const Pick& pick) {
      return pick.changed_exports.empty() && pick.removed_exports.empty();
    });
    remarks += fmt::format("\nThe kernel compiles at each commit{}.\n",
                           same ? ", and no exported CRC changes" : "");
  }
  const auto add = [&](const char* title, const std::string& commits) {
    if (!commits.empty())
      remarks += fmt::format("\n{}, which the tree lacks:\n{}", title, indent(commits, "  "));
  };
  add("The messages name prerequisites",
      commits_text(backport.lacking.prerequisites, "needed for"));
  add("Upstream has later fixes", commits_text(backport.lacking.fixes, "fixes"));
  return printable(format_table(table) + remarks);
}

Json backport_json(const Backport& backport) {
  Json list = Json::array();
  Lacking lacking = backport.lacking;
  std::vector<Related> candidates;
  bool compiles = true;
  for (const Pick& pick : shown(backport.picks)) {
    for (const Related& one : pick.prerequisites) {
      std::vector<Related>& kind = pick.only_candidates ? candidates : lacking.prerequisites;
      std::erase_if(kind, [&](const Related& named) {
        return named.id == one.id && named.cause == one.cause;
      });
      kind.push_back(one);
    }
    const bool exists = backport.committed || pick.state == Pick::State::kPresent;
    Json& row = list.emplace_back(Json{{"name", pick.patch.name},
                                       {"subject", pick.patch.subject},
                                       {"result", result_of(pick, backport.committed)},
                                       {"places", pick.places},
                                       {"upstream", pick.upstream},
                                       {"commit", exists ? pick.commit : ""},
                                       {"claimed_by", pick.claimant},
                                       {"range_diff", pick.range_diff}});
    if (is_ours(pick)) row["feature"] = find_patch(pick.patch.name).feature;
    if (backport.knows_cves) row["cves"] = pick.cves;
    if (!backport.built || !compiles || pick.state != Pick::State::kApplies) continue;
    compiles = pick.build_error.empty();
    row["build"] = {{"compiles", compiles},
                    {"error", pick.build_error},
                    {"uncompiled", pick.uncompiled},
                    {"changed", pick.changed_exports},
                    {"removed", pick.removed_exports}};
  }
  Json document = {{"patches", list},
                   {"candidates", commits_json(candidates, "for", backport.knows_cves)}};
  document.update(lacking_json(lacking, backport.knows_cves));
  return document;
}

}  // namespace rdmalab
