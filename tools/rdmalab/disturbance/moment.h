// SPDX-License-Identifier: GPL-2.0
// The Nth time that a place is reached, for the kinds that act there.
#pragma once

#include "disturbance/disturbance.h"

namespace rdmalab {

// The function and the call of its target. Throws unless it has both.
std::pair<std::string, std::string> place_of(const Disturbance& one);

// After a place, it stands for the work that is queued there. That waits, and the task goes on.
inline const std::string kWorkOf = ".work";
inline bool holds_work(const Disturbance& one) {
  return one.target.ends_with(kWorkOf);
}
inline std::string without_work(const std::string& text) {
  return text.ends_with(kWorkOf) ? text.substr(0, text.size() - kWorkOf.size()) : text;
}

// In a busy place, the very last time may not come again.
inline unsigned late_time(unsigned last) {
  return last - last / 8;
}

// One that pauses at that moment for `rival`, or briefly if there is none.
Effect pause_at(const Disturbance& one, const std::string& rival);
// As "f() first calls g()".
std::string moment_of(const Disturbance& one);

// A row of what such a kind can do.
struct Rival {
  std::string name, sentence;
  double weight;
  std::string hint;  // a pattern for the code that it is likelier to upset
  std::string on_ethernet, on_infiniband = on_ethernet;
};

// Throws unless one has that name.
Rival find_rival(const std::vector<Rival>& rivals, const std::string& name);
double weight_of(const Rival& rival, const Survey& survey);
std::string script_of(const Rival& rival);

// The first moments of each place that was reached, and the last, with `action`.
void propose_moments(const Survey& survey, const DisturbanceKind& kind, const std::string& action,
                     double weight, const Propose& propose, bool with_work = true);

}  // namespace rdmalab
