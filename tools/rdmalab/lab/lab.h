// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "lab/guest.h"
#include "modules/builder.h"

namespace rdmalab {

// Those of one leg, by their ranks.
using Guests = std::vector<std::unique_ptr<Guest>>;

// The way from a leg to its guests.
class Lab : public Builder {
 public:
  // As for a Builder, and the packages that guests need are checked too.
  explicit Lab(const std::vector<Leg>& legs, const Strings& packages = {});

  // `set` is that of the leg's build. Any thread may call this.
  Guests start(const Leg& leg, const ModuleSet& set, std::chrono::seconds limit);
};

// Says whose fault it is, if the leg has two guests.
Outcome of_rank(const Leg& leg, size_t rank, Outcome outcome);

}  // namespace rdmalab
