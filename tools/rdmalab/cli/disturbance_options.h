// SPDX-License-Identifier: GPL-2.0
// The options by which a command is disturbed, as in the replay of a search.
#pragma once

#include "cli/commands.h"
#include "lab/leg.h"

namespace rdmalab::cli {

struct DisturbanceOptions {
  std::map<const DisturbanceKind*, Strings> given;
  Strings files;

  void add_to(CLI::App& app);
  // Throws if one is wrong. Does nothing without any.
  void apply_to(Leg& leg) const;
};

}  // namespace rdmalab::cli
