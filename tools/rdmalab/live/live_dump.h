// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "live/record.h"

namespace rdmalab {

struct Dump {
  RawObjects objects = {};
  Strings silent = {};  // the devices that offer no raw dump of that kind
};

// From `device`, or from every one if that is empty. With an `id`, others may come too.
// Throws if no device offers such a dump.
Dump dump_live(const std::string& kind, const std::string& device, std::optional<uint32_t> id);

}  // namespace rdmalab
