// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/json.h"
#include "vm/outcome.h"

namespace rdmalab {

// The members that a JSON report has for the faults of a run.
inline Json fault_json(const Outcome& outcome) {
  return {{"kernel_fault", !outcome.fault.empty()},
          {"fault_title", outcome.titles.empty() ? Json() : Json(outcome.titles[0])},
          {"fault_titles", outcome.titles}};
}

}  // namespace rdmalab
