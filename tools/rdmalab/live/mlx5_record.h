// SPDX-License-Identifier: GPL-2.0
// mlx5's raw dumps, which hold what its firmware answers to a query.
#pragma once

#include "base/json.h"

namespace rdmalab {

// Under the names that our own records have, where they mean the same. Null unless `bytes` is such
// a dump, and a whole one.
Json decode_mlx5(std::string_view bytes);

}  // namespace rdmalab
