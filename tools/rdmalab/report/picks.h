// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/json.h"
#include "series/pick.h"

namespace rdmalab {

std::string picks_text(const Picked& picked);
Json picks_json(const Picked& picked);

std::string fixes_text(const Commits& fixes);
Json fixes_json(const Commits& fixes);

}  // namespace rdmalab
