// SPDX-License-Identifier: GPL-2.0
// The records of raw dumps, as named fields.
#pragma once

#include "report/json.h"
#include "util/text.h"

namespace rdmalab {

// "qp", "cq", "mr" and "srq"
Strings record_kinds();

bool is_our_record(std::string_view bytes);

// An object with the fields that `bytes` covers. What is not understood comes as hex: "data" for
// another driver's record, "extra" for the end of a newer one. Throws if one of ours is cut short.
Json decode_record(std::string_view bytes);

}  // namespace rdmalab
