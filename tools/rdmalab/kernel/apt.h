// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/step.h"

namespace rdmalab {

struct Package {
  std::string name;
  std::string version;
  Strings depends = {};
};

// Reads the output of "apt-cache show".
std::vector<Package> parse_packages(const std::string& text);

// Debian's archive, through package lists of our own: they are fresh, and need no root.
class Apt {
 public:
  // An empty `suite` stands for the machine's own sources.
  Apt(Step& step, fs::path folder, const std::string& suite);

  // Every version of the packages whose names match `pattern`, a regular expression.
  std::vector<Package> search(const std::string& pattern) const;
  void unpack(const std::vector<Package>& packages, const fs::path& root);

 private:
  Strings command(const std::string& program, const Strings& arguments) const;

  Step& step_;
  fs::path folder_;
};

}  // namespace rdmalab
