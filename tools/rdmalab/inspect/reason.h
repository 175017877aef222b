// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "report/json.h"

namespace rdmalab {

// In plain words, why the decoded QP is not making progress. Null if it waits for nothing.
Json reason_of(const Json& qp);

}  // namespace rdmalab
