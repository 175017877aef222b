// SPDX-License-Identifier: GPL-2.0
// What a search adds to the report of a proof.
#pragma once

#include "base/json.h"
#include "experiment/search_record.h"

namespace rdmalab {

// How the failure came about, and its replay. Empty without one.
std::string witness_text(const SearchRecord& search);
// What was tried in vain.
std::string fruitless_text(const SearchRecord& search);
std::string other_faults_text(const SearchRecord& search);

// The members `replay`, `other_faults` and `search`.
Json search_json(const std::optional<SearchRecord>& search);

}  // namespace rdmalab
