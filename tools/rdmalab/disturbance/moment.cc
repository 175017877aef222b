// SPDX-License-Identifier: GPL-2.0
#include "disturbance/moment.h"

#include <set>

#include "base/error.h"

namespace rdmalab {
namespace {

// For the work that is already on its way, and for a program that has yet to start.
constexpr unsigned kBriefPauseMs = 50, kLongestPauseMs = 500;

void propose_times(const Disturbance& one, unsigned last, double weight, const Propose& propose) {
  const unsigned late = late_time(last);
  for (const unsigned nth : std::set{1U, 2U, 3U, 5U, 8U, last / 4, last / 2, late}) {
    if (nth < 1 || nth > last) continue;
    const double share = nth == 1 ? 1 : nth == late || nth == last / 2 ? 0.7 : 0.4;
    propose({one.kind, one.target, nth, one.action}, weight * share);
  }
}

}  // namespace

std::pair<std::string, std::string> place_of(const Disturbance& one) {
  const Strings parts = split(one.target, ':');
  if (parts.size() != 2) throw Error("the form is {}", one.kind->form);
  return {parts[0], parts[1]};
}

Effect pause_at(const Disturbance& one, const std::string& rival) {
  lab_step step{};
  step.key =
      (holds_work(one) ? LAB_KEY_WORK : LAB_KEY_PLACE) | number_of_place(without_work(one.target));
  step.action = LAB_PAUSE;
  step.length = rival.empty() ? kBriefPauseMs : kLongestPauseMs;
  return {step, {}, rival};
}

std::string moment_of(const Disturbance& one) {
  const auto [function, call] = place_of(one);
  if (holds_work(one)) {
    return fmt::format("the {} work from {}() in {}() is still in its queue", ordinal(one.nth),
                       without_work(call), function);
  }
  return fmt::format("{}() {} for the {} time", function,
                     call == kEntry  ? "begins"
                     : call == kExit ? "returns"
                                     : "comes to " + call + "()",
                     ordinal(one.nth));
}

Rival find_rival(const std::vector<Rival>& rivals, const std::string& name) {
  const auto found = std::ranges::find(rivals, name, &Rival::name);
  if (found == rivals.end())
    throw Error("it must end in one of {}", join(each(rivals, &Rival::name), ", "));
  return *found;
}

double weight_of(const Rival& rival, const Survey& survey) {
  if (rival.hint.empty()) return rival.weight;
  return std::max(rival.weight, mentions(survey.changed_text, rival.hint)    ? 1.6
                                : mentions(survey.function_text, rival.hint) ? 1.2
                                                                             : 0);
}

std::string script_of(const Rival& rival) {
  if (rival.on_ethernet == rival.on_infiniband || rival.on_ethernet.empty())
    return rival.on_infiniband;
  return fmt::format("if [ -d /sys/module/rdmasim_ib ]; then {}; else {}; fi", rival.on_infiniband,
                     rival.on_ethernet);
}

void propose_moments(const Survey& survey, const DisturbanceKind& kind, const std::string& action,
                     double weight, const Propose& propose, bool with_work) {
  const bool cancels = std::ranges::any_of(survey.spots, [](const Spot& spot) {
    return spot.nearness >= kBesideChange && contains(spot.hook.call, "cancel_");
  });
  for (const auto& [hook, nearness, emphasis, sharing] : survey.spots) {
    if (hook.reads) continue;
    propose_times({&kind, hook.place(), 0, action},
                  survey.trace.count(LAB_KEY_PLACE | hook.number()),
                  weight * std::max(nearness * emphasis, sharing), propose);
    if (!with_work) continue;
    // What the change cancels may have been queued anywhere, but most likely where it is named.
    // Other calls mostly queue work of another subsystem.
    const bool queues = contains(hook.call, "work") || contains(hook.call, "sched");
    propose_times({&kind, hook.place() + kWorkOf, 0, action},
                  survey.trace.count(LAB_KEY_WORK | hook.number()),
                  weight * (queues && cancels ? 1.2 + sharing
                                              : std::max(nearness, sharing) / (queues ? 1 : 3)),
                  propose);
  }
}

}  // namespace rdmalab
