// SPDX-License-Identifier: GPL-2.0
// From the numbers that a change reads, back to the packets and requests that have carried them.
#pragma once

#include <set>

#include "disturbance/disturbance.h"

namespace rdmalab {

using ProposeEdit =
    std::function<void(const Trace::Sample&, const std::string& action, double weight)>;

// Alters each field that can have held such a number: to the bound that it was compared with, to
// either side of that, and to its own boundaries.
void propose_operands(const Survey& survey, bool in_packets, const ProposeEdit& propose);
// Those in which, and nowhere else, a number is found that was converted beside a changed line.
std::set<const Trace::Sample*> packets_read_beside_change(const Survey& survey);
// Cuts a request to the bound with which the code has compared its size.
void propose_sizes(const Survey& survey, const ProposeEdit& propose);

}  // namespace rdmalab
