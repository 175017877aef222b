// SPDX-License-Identifier: GPL-2.0
// What OpenSM is given.
#pragma once

#include <map>

#include "fabric/subnet.h"

namespace rdmalab {

// In the guest
inline const fs::path kManagerFolder = "/run/rdmalab";

struct ManagerFiles {
  std::map<std::string, std::string> texts;  // by their names in kManagerFolder
  Strings of_host = {};                      // which the user's options name
  Strings notes = {};                        // on what the lab overrides, or will not work
};

ManagerFiles manager_files(const Subnet& subnet);

}  // namespace rdmalab
