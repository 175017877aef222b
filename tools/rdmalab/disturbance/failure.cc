// SPDX-License-Identifier: GPL-2.0
// A call fails.

#include <cmath>

#include "base/error.h"
#include "disturbance/moment.h"

namespace rdmalab {
namespace {

// Later ones only repeat a loop, so the walk goes on in ever longer strides.
constexpr unsigned kWalkedOneByOne = 40;

Effect failure_effect(const Disturbance& one) {
  const auto [function, call] = place_of(one);
  if (!one.action.empty()) throw Error("the form is {}", one.kind->form);
  lab_step step{};
  step.key = LAB_KEY_CALL | number_of_place(one.target);
  step.action = LAB_FAIL;
  return {step, fmt::format("the {} allocation, copy or other call under {}() in {}() fails",
                            ordinal(one.nth), call, function)};
}

void propose_failures(const Survey& survey, const Propose& propose) {
  for (const auto& [hook, nearness, emphasis, sharing] : survey.spots) {
    const auto count = [&, number = hook.number()](uint32_t key) {
      return survey.trace.count(key | number);
    };
    const unsigned calls = count(LAB_KEY_CALL), visits = std::max(count(LAB_KEY_PLACE), 1U);
    // Another place, further in, has a name for each of these.
    const bool is_outer = count(LAB_KEY_OWN_CALL) == 0;
    if (calls == 0 || (is_outer && nearness < kNear)) continue;
    // A fix to an error path is at the end of its function, and far from what fails.
    const double weight = nearness > kNear ? std::max(nearness, 0.9)
                          : is_outer       ? nearness
                                           : std::max(nearness, 0.1) * 1.5;
    const unsigned each_time = std::max((calls + visits / 2) / visits, 1U);
    for (unsigned nth = 1; nth <= calls; nth += nth < kWalkedOneByOne ? 1 : nth / 8) {
      // To their caller, most failures of one visit look alike. The last has the most to undo.
      const unsigned visit = (nth - 1) / each_time, within = (nth - 1) % each_time;
      const double share = within == 0               ? 1
                           : within + 1 == each_time ? 0.6
                                                     : 0.45 / std::pow(within, 0.3);
      propose({&kFailure, hook.place(), nth}, weight * share / (1 + 0.2 * visit));
    }
    if (calls > kWalkedOneByOne) propose({&kFailure, hook.place(), calls}, weight / 2);
  }
}

}  // namespace

const DisturbanceKind kFailure = {
    "fail",
    "FUNCTION:CALL:N",
    "Fail the Nth allocation, copy or other call under that call",
    "goto |free|_put|put_|destroy|cleanup|release|ENOMEM|= (NULL|0);|\\b(ret|err|rv|rc)\\b",
    "fail|error (path|handl|flow)|unwind|enomem",
    failure_effect,
    propose_failures};

}  // namespace rdmalab
