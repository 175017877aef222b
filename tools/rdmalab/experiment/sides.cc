// SPDX-License-Identifier: GPL-2.0
#include "experiment/sides.h"

#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr double kFar = 0.06, kCallerOfCaller = 0.2;
// So many lines from a change, a place in its function is half as near.
constexpr double kHalfDistance = 12;
// The sharing of a statement that names data of the change, and of the rest of its function. Data
// that more than a few functions use says ever less.
constexpr double kSharesData = 0.9, kBesideSharing = 0.45, kFewSharers = 4;

// `nearness` is that of its function.
double nearness_of(const Hook& hook, const CoveragePlan& plan, double nearness) {
  for (const CountedFunction& function : plan.functions) {
    if (function.name != hook.function || function.file != hook.file) continue;
    for (const auto& [line, counter] : function.changed) {
      const double distance = std::abs(static_cast<double>(line) - hook.line);
      nearness = std::max({nearness, 0.4, kHalfDistance / (kHalfDistance + distance)});
    }
  }
  return nearness;
}

// A call that the change replaces is no place, so the one before it opens that window.
std::set<uint32_t> places_ahead_of_change(const SideCode& code,
                                          const std::set<std::string>& places) {
  std::set<uint32_t> numbers;
  for (const CountedFunction& function : code.plan.changed_functions()) {
    std::map<unsigned, uint32_t> by_line;
    for (const Hook& hook : code.hooks) {
      if (hook.function == function.name && !hook.reads && places.contains(hook.place()))
        by_line.emplace(hook.line, hook.number());
    }
    for (const auto& [line, counter] : function.changed) {
      if (const auto next = by_line.upper_bound(line); next != by_line.begin())
        numbers.insert(std::prev(next)->second);
    }
  }
  return numbers;
}

double emphasis_of(const Hook& hook, const CoveragePlan& plan) {
  size_t own = 0, most = 1;
  for (const CountedFunction& function : plan.functions) {
    most = std::max(most, function.changed.size());
    if (function.name == hook.function) own = function.changed.size();
  }
  return own == 0 ? 1 : 0.5 + 0.5 * static_cast<double>(own) / static_cast<double>(most);
}

bool takes_lock(const Hook& hook) {
  static const Pattern kLock("(^|_)lock|^down");
  return kLock.matches(hook.call);
}

// The call that has taken a lock, if by the order of the text that is still held at `hook`.
const Hook* lock_around(const Hook& hook, const Hooks& hooks) {
  static const Pattern kUnlock("unlock|^up(_|$)");
  const Hook* lock = nullptr;
  for (const Hook& other : hooks) {
    if (other.function != hook.function || other.line >= hook.line) continue;
    if (takes_lock(other)) lock = &other;
    if (kUnlock.matches(other.call)) lock = nullptr;
  }
  return lock;
}

// With the locks that its functions take.
std::set<std::string> data_in_change(const SideCode& code) {
  std::set<std::string> names;
  for (const CountedFunction& function : code.plan.changed_functions()) {
    std::set<unsigned> locking;
    for (const Hook& hook : code.hooks) {
      if (hook.function == function.name && takes_lock(hook)) locking.insert(hook.line);
    }
    for (const auto& [name, user, line] : code.uses) {
      if (user == function.name && (function.changed.contains(line) || locking.contains(line)))
        names.insert(name);
    }
  }
  return names;
}

// By places
std::map<std::string, double> sharing_of(const SideCode& before, const SideCode& after) {
  std::set<std::string> names = data_in_change(before);
  names.merge(data_in_change(after));
  const Strings changed = each(before.plan.changed_functions(), &CountedFunction::name);
  std::set<std::string> locks;
  for (const Hook& hook : before.hooks) {
    if (contains(changed, hook.function) && takes_lock(hook)) locks.insert(hook.call);
  }
  std::map<std::string, double> sharing;
  for (const std::string& name : names) {
    std::map<std::string, std::set<unsigned>> sharers;
    for (const Outline::Use& use : before.uses) {
      if (use.name == name) sharers[use.function].insert(use.line);
    }
    for (const Hook& hook : before.hooks) {
      if (!sharers.contains(hook.function) || contains(changed, hook.function)) continue;
      const double share =
          sharers[hook.function].contains(hook.line) ? kSharesData : kBesideSharing;
      // Under a lock that the change takes too, a pause only makes the change wait its turn.
      const Hook* lock = lock_around(hook, before.hooks);
      double& most =
          sharing[(lock != nullptr && locks.contains(lock->call) ? *lock : hook).place()];
      most =
          std::max(most, share * std::min(1.0, kFewSharers / static_cast<double>(sharers.size())));
    }
  }
  return sharing;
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
    for (const auto& [line, counter] : function.code)
      code.function_text.push_back(text.at(line - 1));
  }
  const Strings files = each(code.hooks, &Hook::file);
  for (const std::string& file : std::set(files.begin(), files.end()))
    append(code.uses, outline_of(read_file(set.counted_source() / file)).uses_of_data());
  return code;
}

std::vector<Spot> spots_of(const SideCode& before, const SideCode& after) {
  Strings changed = each(before.plan.changed_functions(), &CountedFunction::name);
  append(changed, each(after.plan.changed_functions(), &CountedFunction::name));
  std::set<std::string> near, above, places;
  for (const Hook& hook : before.hooks) {
    if (contains(changed, hook.call) || contains(changed, hook.function))
      near.insert(hook.function);
  }
  for (const Hook& hook : before.hooks) {
    if (near.contains(hook.call)) above.insert(hook.function);
  }
  for (const Hook& hook : after.hooks) places.insert(hook.place());

  std::map<uint32_t, Spot> by_number;
  for (const Hook& hook : before.hooks) {
    if (!hook.reads && !places.contains(hook.place())) continue;
    double& nearness = by_number.try_emplace(hook.number(), Spot{hook, 0}).first->second.nearness;
    const double least = near.contains(hook.function)    ? kNear
                         : above.contains(hook.function) ? kCallerOfCaller
                                                         : kFar;
    nearness = std::max(nearness, nearness_of(hook, before.plan, least));
  }
  const std::set<uint32_t> ahead = places_ahead_of_change(before, places);
  std::map<std::string, double> sharing = sharing_of(before, after);
  std::vector<Spot> spots;
  for (const auto& [number, spot] : by_number) {
    spots.push_back({spot.hook, ahead.contains(number) ? 1 : spot.nearness,
                     emphasis_of(spot.hook, after.plan), sharing[spot.hook.place()]});
  }
  return spots;
}

std::vector<lab_plan::lab_focus> focus_of(const SideCode& code, const std::vector<Spot>& spots) {
  std::vector<lab_plan::lab_focus> focus;
  const auto add = [&](const std::string& place, uint32_t closeness) {
    focus.push_back({LAB_KEY_PLACE | number_of_place(place), closeness});
  };
  for (const CountedFunction& function : code.plan.changed_functions())
    add(function.name + ":" + kEntry, kInChange);
  for (const auto& [hook, nearness, emphasis, sharing] : spots) {
    // A place that stands for other statements too would tell nothing.
    const auto is_elsewhere = [&, place = hook.place()](const Hook& other) {
      return !other.reads && other.place() == place &&
             nearness_of(other, code.plan, 0) < kBesideChange;
    };
    if (!hook.reads && hook.call != kExit && nearness >= kBesideChange &&
        std::ranges::none_of(code.hooks, is_elsewhere))
      add(hook.place(), kAtChange);
  }
  for (const auto& [hook, nearness, emphasis, sharing] : spots) {
    if (hook.call == kEntry && nearness >= kCallerOfCaller && nearness <= kNear)
      add(hook.place(), kAboveChange);
  }
  return focus;
}

std::vector<Spot> reads_in_change(const SideCode& code) {
  std::vector<Spot> spots;
  for (const Hook& hook : code.hooks) {
    if (hook.reads && nearness_of(hook, code.plan, 0) == 1) spots.push_back({hook, 1});
  }
  return spots;
}

TimeShares shares_for(const Strings& changed_text, const Strings& changed_functions,
                      const Strings& message) {
  const auto count_in = [](const Strings& text, const std::string& expression) {
    const Pattern pattern(expression);
    return static_cast<double>(
        std::ranges::count_if(text, [&](const auto& line) { return pattern.matches(line); }));
  };
  double told = 1;
  for (const DisturbanceKind* kind : disturbance_kinds()) told += count_in(message, kind->story);
  TimeShares shares;
  for (const DisturbanceKind* kind : disturbance_kinds()) {
    const double hits = count_in(changed_text, kind->hint);
    shares[kind] = 0.6 + (hits > 0 ? 1 : 0) +
                   4 * hits / static_cast<double>(changed_text.size() + 1) +
                   6 * count_in(message, kind->story) / told;
  }
  // It has few trials that are worth making, and those are sure to repeat.
  shares[&kFailure] += 1;
  // Such code meets most of its states only if it runs out of turn.
  if (mentions(changed_functions, "free|release|destroy|remove|close|shutdown|cleanup"))
    shares[&kRemoval] += 4;
  return shares;
}

}  // namespace rdmalab
