// SPDX-License-Identifier: GPL-2.0
// Decoded objects, for people to read. Each has "dev" before its record's fields.
#pragma once

#include "report/json.h"
#include "util/text.h"

namespace rdmalab {

// A table for each kind, with a row for each object and the fields that matter most.
std::string summary_of(const Json& objects);
// Every field of each object.
std::string details_of(const Json& objects);

// A list of {"dev", "kind", "id", "event"}. The event is "new", "gone", or "changed" with "fields",
// each {"from", "to"}.
Json changes_between(const Json& before, const Json& after);
std::string describe_change(const Json& change);

}  // namespace rdmalab
