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
  // Of the leg's guests that have ended. Nothing unless one was started, with counters.
  std::optional<Coverage> coverage(const Leg& leg);

 private:
  struct Counted {
    ModuleSet set;
    std::shared_ptr<Counts> counts;
  };

  // Nothing for a peer whose lines are not those of the leg's set.
  std::shared_ptr<Counts> counts_for(const Leg& leg, const ModuleSet& set);

  std::mutex mutex_;
  std::map<std::string, Counted> counted_;  // by the identity of the kernel, and the label
};

// Says whose fault it is, if the leg has two guests.
Outcome of_rank(const Leg& leg, size_t rank, Outcome outcome);

}  // namespace rdmalab
