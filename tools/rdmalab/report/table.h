// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/text.h"

namespace rdmalab {

// The widths of a table's columns, for one that is too large to hold.
class Columns {
 public:
  void measure(const Strings& row);
  std::string format(const Strings& row) const;

 private:
  std::vector<size_t> widths_;
};

// Columns of text. The first row is the heading.
std::string format_table(const std::vector<Strings>& rows);

// "1.5 GiB"
std::string format_bytes(uintmax_t bytes);

}  // namespace rdmalab
