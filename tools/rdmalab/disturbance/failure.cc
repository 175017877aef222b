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
  return {step, fmt::format("the {} allocation or copy under {}() in {}() fails", ordinal(one.nth),
                            call, function)};
}

void propose_failures(const Survey& survey, const Propose& propose) {
  for (const auto& [hook, nearness] : survey.spots) {
    const auto count = [&, number = hook.number()](uint32_t key) {
      return survey.trace.count(key | number);
    };
    // What is far from the change is failed only by its innermost name.
    const unsigned calls = nearness < kNear && count(LAB_KEY_OWN_CALL) == 0 ? 0 : count(LAB_KEY_CALL);
    const unsigned visits = std::max(count(LAB_KEY_PLACE), 1U);
    const unsigned each_time = (calls + visits - 1) / visits;
    for (unsigned nth = 1; nth <= calls; nth += nth < kWalkedOneByOne ? 1 : nth / 8) {
      // The last of a visit has the most to undo.
      const double depth = nth == each_time ? 1.2 : nth < each_time ? nth : 2.0 + nth;
      propose({&kFailure, hook.place(), nth}, nearness / std::pow(depth, 0.6));
    }
    if (calls > kWalkedOneByOne) propose({&kFailure, hook.place(), calls}, nearness / 2);
  }
}

}  // namespace

const DisturbanceKind kFailure = {
    "fail", "FUNCTION:CALL:N", "Fail the Nth allocation or copy under that call",
    "goto |free|_put|put_|destroy|cleanup|release|ENOMEM|= (NULL|0);|\\b(ret|err|rv|rc)\\b",
    failure_effect, propose_failures};

}  // namespace rdmalab
