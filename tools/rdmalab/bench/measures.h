// SPDX-License-Identifier: GPL-2.0
// The samples of a benchmark run, and their report.
#pragma once

#include <array>

#include "util/text.h"

namespace rdmalab {

class Measures {
 public:
  void add(const std::string& name, const std::string& unit, bool stock, double value);
  std::string report(const std::string& release, unsigned rounds, bool as_json) const;

 private:
  struct Measure {
    std::string name;
    std::string unit;
    std::array<std::vector<double>, 2> samples = {};  // stock, patched; sorted
  };

  std::vector<Measure> measures_;
};

}  // namespace rdmalab
