// SPDX-License-Identifier: GPL-2.0
// One piece of a guest's work under disturbances.
#pragma once

#include "disturbance/disturbance.h"
#include "vm/channel.h"

namespace rdmalab {

inline constexpr const char* kDisturber = "lab_disturb";
// In the guest. The loader would stop at a space or a colon in its path on the host.
inline const std::string kCarelessLibrary = "/run/rdmalab/careless.so";

struct Trial {
  Disturbances disturbances = {};
  // It also keeps packets and requests, and notes which of them lead to the `focus`.
  bool is_survey = false;
  std::vector<lab_plan::lab_focus> focus = {};

  void begin(Channel& channel) const;
  // The shorter its limit, the sooner a workload gives up a wait.
  void adapt(Job& job) const;
  Trace end(Channel& channel) const;

  bool needs_library() const;
  // Empty if it met them all. Otherwise it says which one it did not, and what the guest had.
  std::string why_unmet(const Trace& trace, const Hooks& hooks) const;
};

}  // namespace rdmalab
