// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

// The decoded patch of each mail in an mbox. Text that is no mail is its own one body.
Strings mail_bodies(const std::string& text);

}  // namespace rdmalab
