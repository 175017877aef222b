// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "cli/options.h"

namespace rdmalab::cli {

// prove_series.cc: "prove" for those `features` of ours, or all. Returns the exit status.
int prove_series(Leg with, const Strings& features, const std::string& base, bool json);

}  // namespace rdmalab::cli
