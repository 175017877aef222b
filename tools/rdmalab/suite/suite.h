// SPDX-License-Identifier: GPL-2.0
// What is run on a leg. Each kind of suite has a file.
#pragma once

#include "suite/session.h"

namespace rdmalab {

// Work that shares a guest.
struct Suite {
  std::string fabric;  // empty for the leg's
  Strings names;       // of its results, as far as they are known; they skip without that fabric
  std::function<void(Session&)> run;
  std::function<void(Leg&)> adapt = [](Leg&) {};  // asks for what it needs of the guest
  std::string option = {};  // by which the user has named it, as in "--suite selftests"
};

using Suites = std::vector<Suite>;

// As --gtest_filter: "A*:B*-C*" takes what matches A* or B*, unless it matches C*.
// A test may have a shorter name too, by which it can be taken or left as well.
bool matches_filter(const std::string& filter, const std::string& name,
                    const std::string& shorter = {});

}  // namespace rdmalab
