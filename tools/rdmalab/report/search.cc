// SPDX-License-Identifier: GPL-2.0
#include "report/search.h"

#include <fmt/core.h>

namespace rdmalab {
namespace {

constexpr size_t kNamedSubjects = 6;

std::string replay_text(const Replay& replay) {
  std::string sentence = replay.sentence;
  sentence[0] = static_cast<char>(toupper(sentence[0]));
  return fmt::format("{}. To see it:\n  {}\n", sentence, shell_text(replay.command));
}

std::string subjects_text(Strings names) {
  if (names.empty()) return "Nothing that ran enters a changed function by itself.\n";
  const size_t more = names.size() - std::min(names.size(), kNamedSubjects);
  names.resize(names.size() - more);
  return fmt::format("A changed function is entered by {}{}.\n", join(names, ", "),
                     more > 0 ? fmt::format(", and {} more", more) : "");
}

}  // namespace

std::string witness_text(const SearchRecord& search) {
  return search.witness ? replay_text(*search.witness) : "";
}

std::string fruitless_text(const SearchRecord& search) {
  unsigned all = 0;
  Strings kinds;
  for (const auto& [kind, count] : search.trials) {
    all += count;
    kinds.push_back(fmt::format("{} with --{}", count, kind));
  }
  std::string text =
      fmt::format("The search {} after {:.0f} s and {} trials{}{}. Its seed was {}.\n",
                  search.is_interrupted ? "was interrupted"
                  : search.is_exhausted ? "had nothing left to try"
                                        : "ran out of time",
                  search.seconds, all, kinds.empty() ? "" : ": ", join(kinds, ", "), search.seed);
  if (search.witness)
    text += fmt::format("It had found this, which is not proven: {}\n{}", search.witness->title,
                        witness_text(search));
  text += subjects_text(search.subjects);
  for (const std::string& lead : search.leads)
    text += fmt::format("More changed lines run in this trial: {}.\n", lead);
  if (!search.has_checkers)
    text += "--debug would see more: a bad read, a wrong order of locks, and more kinds of leak.\n";
  return text;
}

std::string other_faults_text(const SearchRecord& search) {
  std::string text;
  for (const Replay& fault : search.other_faults)
    text += fmt::format("With and without the change: {}\n{}", fault.title,
                        indent(replay_text(fault), "  "));
  return text;
}

Json search_json(const std::optional<SearchRecord>& search) {
  Json json = {{"replay", nullptr}, {"other_faults", Json::array()}, {"search", nullptr}};
  if (!search) return json;
  if (search->witness) json["replay"] = search->witness->command;
  for (const Replay& fault : search->other_faults) {
    json["other_faults"].push_back(
        {{"fault_title", fault.title}, {"replay", fault.command}, {"disturbance", fault.sentence}});
  }
  json["search"] = {{"disturbance", search->witness ? Json(search->witness->sentence) : Json()},
                    {"fault_title", search->witness ? Json(search->witness->title) : Json()},
                    {"seconds", search->seconds},
                    {"seed", search->seed},
                    {"trials", search->trials},
                    {"entered_by", search->subjects},
                    {"leads", search->leads},
                    {"interrupted", search->is_interrupted}};
  return json;
}

}  // namespace rdmalab
