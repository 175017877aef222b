// SPDX-License-Identifier: GPL-2.0
// What <rdma/rdma_raw_dump.h> defines, as tables.
#pragma once

#include <map>

#include "base/text.h"

namespace rdmalab {

using Names = std::map<uint64_t, const char*>;

enum class Form { kNumber, kBool, kName, kFlags, kAddress, kMac };

struct Field {
  std::string name;
  size_t offset;
  size_t size;
  Form form = Form::kNumber;
  const Names* names = nullptr;
};

struct Layout {
  size_t size;
  std::vector<Field> fields;
};

// The number in hex, if it has no name.
std::string name_of(uint64_t value, const Names& names);
const Names& kind_names();
const Layout& header_layout();
// The fields after the header, or null for a driver or kind that is not known.
const Layout* find_layout(unsigned driver, unsigned kind);

}  // namespace rdmalab
