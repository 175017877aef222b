// SPDX-License-Identifier: GPL-2.0
#include "suite/suite.h"

#include <fnmatch.h>

namespace rdmalab {

bool matches_filter(const std::string& filter, const std::string& name,
                    const std::string& shorter) {
  const auto matches_any = [&](const std::string& patterns) {
    return std::ranges::any_of(split(patterns, ':'), [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
             (!shorter.empty() && fnmatch(pattern.c_str(), shorter.c_str(), 0) == 0);
    });
  };
  // A file's name can have a dash, and then so can the patterns for it.
  size_t minus = filter.find('-');
  while (contains(name, "-") && minus != std::string::npos && minus > 0 &&
         !contains("*:", filter.substr(minus - 1, 1)))
    minus = filter.find('-', minus + 1);
  const std::string wanted = filter.substr(0, minus);
  return (wanted.empty() || matches_any(wanted)) &&
         (minus == std::string::npos || !matches_any(filter.substr(minus + 1)));
}

}  // namespace rdmalab
