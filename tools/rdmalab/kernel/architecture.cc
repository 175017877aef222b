// SPDX-License-Identifier: GPL-2.0
#include "kernel/architecture.h"

#include <sys/utsname.h>

#include "base/error.h"

namespace rdmalab {
namespace {

std::string host_machine() {
  utsname host{};
  uname(&host);
  return host.machine;
}

}  // namespace

bool Architecture::is_foreign() const {
  return machine != host_machine();
}

const Architecture& find_architecture(const std::string& name) {
  Strings known;
  for (const Architecture* one : kArchitectures) {
    if (name == one->debian || name == one->machine) return *one;
    known.push_back(one->debian);
  }
  throw Error("unknown architecture \"{}\"; the lab has {}", name, join(known, " and "));
}

const Architecture& host_architecture() {
  return find_architecture(host_machine());
}

}  // namespace rdmalab
