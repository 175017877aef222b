// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "modules/sources.h"

namespace rdmalab {

// Who includes a file, from the text alone. Where that leaves a doubt, the answer is yes.
class Includes {
 public:
  explicit Includes(const Sources& sources);
  // The files that include `path`, directly or not.
  Paths users_of(const std::string& path) const;

 private:
  bool means(const fs::path& user, const std::string& name, const std::string& path) const;

  const Sources& sources_;
  // A file and what it includes, by the last part of that
  std::multimap<std::string, std::pair<std::string, std::string>> lines_;
};

}  // namespace rdmalab
