// SPDX-License-Identifier: GPL-2.0
// Decoded objects, for people and programs to read. They are printed one at a time.
#pragma once

#include "live/record.h"

namespace rdmalab {

// A table for each kind, with a row for each object and the fields that matter most.
void print_summary(FILE* out, const RawObjects& objects);
// Every field of each object.
void print_details(FILE* out, const RawObjects& objects);
void print_json(FILE* out, const RawObjects& objects, bool one_line);

// A list of {"dev", "kind", "id", "event"}. The event is "new", "gone", or "changed" with "fields",
// each {"from", "to"}.
Json changes_between(const Json& before, const Json& after);
std::string describe_change(const Json& change);

}  // namespace rdmalab
