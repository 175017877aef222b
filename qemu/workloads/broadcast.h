// SPDX-License-Identifier: GPL-2.0
// Waiting for what the kernel announces over netlink.
#pragma once

#include "lib/guest.h"

namespace rdmalab::test {

// Each of these tries `holds` at once, and again at each event.
void await_uevent(const std::string& what, const std::function<bool()>& holds);
void await_link_change(const std::string& what, const std::function<bool()>& holds);

}  // namespace rdmalab::test
