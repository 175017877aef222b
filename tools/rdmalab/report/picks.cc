// SPDX-License-Identifier: GPL-2.0
#include "report/picks.h"

#include "base/codec.h"
#include "report/table.h"

namespace rdmalab {
namespace {

std::string result_of(const Pick& pick, bool committed) {
  switch (pick.state) {
    case Pick::State::kPresent:
      return "already there";
    case Pick::State::kConflicts:
      return "conflicts";
    case Pick::State::kDropped:
      return "dropped";
    default:
      return !pick.build_error.empty() ? "does not compile" : committed ? "applied" : "applies";
  }
}

Json commits_json(const Commits& commits, const char* cause) {
  Json list = Json::array();
  for (const Commit& commit : commits) {
    list.push_back({{"id", short_id(commit.id)},
                    {"commit", commit.id},
                    {"subject", commit.subject},
                    {cause, commit.cause}});
  }
  return list;
}

std::string remarks_on(const Pick& pick) {
  std::string text;
  const auto add = [&](const char* title, const std::string& body) {
    if (!body.empty())
      text += fmt::format("\n{} {}:\n{}", pick.patch.name, title, indent(body, "  "));
  };
  add("conflicts in", join(pick.places, "\n"));
  std::string commits;
  for (const Commit& one : pick.prerequisites)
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

std::string fixes_text(const Commits& fixes) {
  std::string text;
  for (const Commit& fix : fixes)
    text += fmt::format("{} {} (fixes {})\n", short_id(fix.id), fix.subject, short_id(fix.cause));
  return text;
}

Json fixes_json(const Commits& fixes) {
  return commits_json(fixes, "fixes");
}

std::string picks_text(const Picked& picked) {
  std::vector<Strings> table = {{"patch", "result", "subject"}};
  std::string remarks;
  for (const Pick& pick : picked.picks) {
    const bool is_carried =
        pick.state == Pick::State::kPresent && !pick.commit.empty() && pick.commit != pick.upstream;
    table.push_back(
        {pick.patch.name,
         result_of(pick, picked.committed) + (is_carried ? " as " + short_id(pick.commit) : ""),
         pick.patch.subject});
    remarks += remarks_on(pick);
  }
  const auto all = [&](auto&& test) { return std::ranges::all_of(picked.picks, test); };
  if (picked.built && all([](const Pick& pick) { return pick.build_error.empty(); })) {
    const bool same = all([](const Pick& pick) {
      return pick.changed_exports.empty() && pick.removed_exports.empty();
    });
    remarks += fmt::format("\nThe kernel compiles at each commit{}.\n",
                           same ? ", and no exported CRC changes" : "");
  }
  if (!picked.later_fixes.empty())
    remarks += "\nUpstream has later fixes, which the tree lacks:\n" +
               indent(fixes_text(picked.later_fixes), "  ");
  return printable(format_table(table) + remarks);
}

Json picks_json(const Picked& picked) {
  Json list = Json::array();
  Commits needed, candidates;
  bool compiles = true;
  for (const Pick& pick : picked.picks) {
    append(pick.only_candidates ? candidates : needed, pick.prerequisites);
    const bool exists = picked.committed || pick.state == Pick::State::kPresent;
    list.push_back({{"name", pick.patch.name},
                    {"subject", pick.patch.subject},
                    {"result", result_of(pick, picked.committed)},
                    {"places", pick.places},
                    {"upstream", pick.upstream},
                    {"commit", exists ? pick.commit : ""},
                    {"range_diff", pick.range_diff}});
    if (!picked.built || !compiles || pick.state != Pick::State::kApplies) continue;
    compiles = pick.build_error.empty();
    list.back()["build"] = {{"compiles", compiles},
                            {"error", pick.build_error},
                            {"uncompiled", pick.uncompiled},
                            {"changed", pick.changed_exports},
                            {"removed", pick.removed_exports}};
  }
  return {{"patches", list},
          {"prerequisites", commits_json(needed, "for")},
          {"candidates", commits_json(candidates, "for")},
          {"later_fixes", fixes_json(picked.later_fixes)}};
}

}  // namespace rdmalab
