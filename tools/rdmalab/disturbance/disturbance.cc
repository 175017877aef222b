// SPDX-License-Identifier: GPL-2.0
#include "disturbance/disturbance.h"

#include <set>

#include "base/error.h"
#include "base/pattern.h"

namespace rdmalab {

const std::vector<const DisturbanceKind*>& disturbance_kinds() {
  static const std::vector kAll = {&kFailure, &kRace, &kRemoval, &kBrokenPeer, &kCarelessProgram};
  return kAll;
}

bool mentions(const Strings& text, const std::string& pattern) {
  const Pattern compiled(pattern);
  return std::ranges::any_of(text, [&](const auto& line) { return compiled.matches(line); });
}

std::string Disturbance::text() const {
  return fmt::format("{}:{}{}{}", target, nth, action.empty() ? "" : ":", action);
}

Effect Disturbance::effect() const {
  Effect effect = kind->effect(*this);
  effect.step.nth = nth;
  return effect;
}

Disturbance parse_disturbance(const DisturbanceKind& kind, const std::string& text) {
  const Strings fields = split(text, ':');
  const auto number = std::ranges::find_if(
      fields, [](const auto& field) { return parse_integer(field).has_value(); });
  try {
    if (number == fields.end() || number == fields.begin())
      throw Error("the form is {}", kind.form);
    const int64_t nth = parse_integer(*number).value_or(0);
    if (nth < 1 || nth > INT32_MAX) throw Error("N goes from 1 to {}", INT32_MAX);
    Disturbance one{&kind, join({fields.begin(), number}, ":"), static_cast<unsigned>(nth),
                    join({number + 1, fields.end()}, ":")};
    one.effect();
    return one;
  } catch (const Error& wrong) {
    throw Error("--{} {}: {}", kind.name, text, wrong.what());
  }
}

std::string conflict_among(const Disturbances& all) {
  if (all.size() > LAB_MOST_STEPS)
    return fmt::format("the limit is {} disturbances", LAB_MOST_STEPS);
  std::vector<lab_step> steps;
  for (const Disturbance& one : all) {
    const lab_step step = one.effect().step;
    for (const lab_step& other : steps) {
      if (other.key == step.key && other.nth == step.nth)
        return "two disturbances have the moment " + one.text();
      if (other.action == step.action && (step.action == LAB_PAUSE || step.action == LAB_DELAY))
        return "only one disturbance can pause a task, and only one can delay";
    }
    steps.push_back(step);
  }
  return {};
}

Disturbances neighbours_of(const Disturbance& one) {
  // vmalloc() makes so many calls that can fail.
  const unsigned reach = one.kind == &kFailure ? 4 : 1;
  Disturbances all;
  for (unsigned nth = one.nth - std::min(one.nth - 1, reach); nth <= one.nth + reach; ++nth)
    all.push_back({one.kind, one.target, nth, one.action});
  if (const lab_step step = one.effect().step; step.action == LAB_ALTER) {
    const std::string ones(2 * size_t{step.length - 1}, 'f'), zeros(ones.size(), '0');
    for (const std::string& value : std::set{ones + "ff", ones + "7f", "7f" + ones, zeros + "00"})
      all.push_back({one.kind, one.target, one.nth, fmt::format("{}={}", step.offset, value)});
  }
  std::erase(all, one);
  return all;
}

Strings options_for(const Disturbances& all) {
  Strings options;
  for (const Disturbance& one : all) append(options, {"--" + one.kind->name, one.text()});
  return options;
}

std::string sentence_of(const Disturbances& all) {
  Strings parts;
  for (const Disturbance& one : all) parts.push_back(one.effect().sentence);
  return parts.empty() ? "nothing is disturbed" : join(parts, ", and ");
}

std::string ordinal(unsigned number) {
  static const Strings kWords = words("first second third fourth fifth sixth seventh eighth ninth");
  if (number <= kWords.size()) return kWords.at(number - 1);
  const unsigned last = number / 10 % 10 == 1 ? 0 : number % 10;
  return fmt::format("{}{}", number, last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th");
}

}  // namespace rdmalab
