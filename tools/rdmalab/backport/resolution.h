// SPDX-License-Identifier: GPL-2.0
// What the user has made of a conflict.
#pragma once

#include "backport/checkout.h"

namespace rdmalab {

// The conflicting files as they are, and all that is staged. Throws if that is no resolution, or
// if the user has given the pick up or moved on.
Resolution read_resolution(const Checkout& checkout, const Draft& draft, const Stop& stop);

// Only the pick's own files, resolved or not, in order to throw them away.
Resolution read_attempt(const Checkout& checkout, const Draft& draft, const Stop& stop);

// Throws unless HEAD is on the stop's branch, at or after its commit.
void check_still_at(const Git& git, const Stop& stop);

}  // namespace rdmalab
