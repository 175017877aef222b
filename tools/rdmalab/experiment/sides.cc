// SPDX-License-Identifier: GPL-2.0
#include "experiment/sides.h"

#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr double kFar = 0.08;
// So many lines from a change, a place in its function is half as near.
constexpr double kHalfDistance = 12;

double nearness_of(const Hook& hook, const CoveragePlan& plan, const std::set<std::string>& near) {
  double nearness = near.contains(hook.function) ? kNear : kFar;
  for (const CountedFunction& function : plan.functions) {
    if (function.name != hook.function || function.file != hook.file) continue;
    for (const auto& [line, counter] : function.changed) {
      const double distance = std::abs(static_cast<double>(line) - hook.line);
      nearness = std::max({nearness, 0.4, kHalfDistance / (kHalfDistance + distance)});
    }
  }
  return nearness;
}

}  // namespace

void make_disturbable(Leg& leg, const Strings& more) {
  auto& files = leg.build.hooked.emplace(more.begin(), more.end());
  for (const std::string& path : leg.build.series.changed_paths()) {
    if (path.ends_with(".c")) files.insert(path);
  }
  leg.poisoned = leg.machine.ends_at_fault = true;
  if (leg.peer) throw Error("a disturbance goes with one guest");
}

SideCode code_of(const ModuleSet& set) {
  SideCode code{set.hooks(), *set.counted};
  for (const CountedFunction& function : code.plan.functions) {
    const fs::path file = set.counted_source() / function.file;
    if (function.changed.empty() || !fs::exists(file)) continue;
    const Strings text = lines(read_file(file));
    for (const auto& [line, counter] : function.changed)
      code.changed_text.push_back(text.at(line - 1));
  }
  return code;
}

std::vector<Spot> spots_of(const SideCode& before, const SideCode& after) {
  Strings changed = each(before.plan.changed_functions(), &CountedFunction::name);
  append(changed, each(after.plan.changed_functions(), &CountedFunction::name));
  std::set<std::string> near, places;
  for (const Hook& hook : before.hooks) {
    if (contains(changed, hook.call) || contains(changed, hook.function))
      near.insert(hook.function);
  }
  for (const Hook& hook : after.hooks) places.insert(hook.place());

  std::map<uint32_t, Spot> by_number;
  for (const Hook& hook : before.hooks) {
    if (!hook.reads && !places.contains(hook.place())) continue;
    double& nearness = by_number.try_emplace(hook.number(), Spot{hook, 0}).first->second.nearness;
    nearness = std::max(nearness, nearness_of(hook, before.plan, near));
  }
  std::vector<Spot> spots;
  for (const auto& [number, spot] : by_number) spots.push_back(spot);
  return spots;
}

std::vector<Spot> reads_in_change(const SideCode& code) {
  std::vector<Spot> spots;
  for (const Hook& hook : code.hooks) {
    if (hook.reads && nearness_of(hook, code.plan, {}) == 1) spots.push_back({hook, 1});
  }
  return spots;
}

TimeShares shares_for(const Strings& changed_text) {
  TimeShares shares;
  for (const DisturbanceKind* kind : disturbance_kinds()) {
    const Pattern hint(kind->hint);
    const auto hits =
        std::ranges::count_if(changed_text, [&](const auto& line) { return hint.matches(line); });
    shares[kind] = 0.6 + (hits > 0 ? 1 : 0) +
                   4.0 * static_cast<double>(hits) / static_cast<double>(changed_text.size() + 1);
  }
  // It has few trials that are worth making, and those are sure to repeat.
  shares[&kFailure] += 1;
  return shares;
}

}  // namespace rdmalab
