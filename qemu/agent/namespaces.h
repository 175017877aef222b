// SPDX-License-Identifier: GPL-2.0
// The end of network namespaces, which the kernel brings about in the background.
#pragma once

#include "agent/system.h"

namespace rdmalab::agent {

// Whether sockets, which may linger for minutes, keep the namespace alive.
bool has_sockets(const Fd& netns);
// Gives it an id in ours, which does not keep it alive, and goes when it does.
int watch_namespace(const Fd& netns);
bool namespace_lives(int id);
// A new one that nobody is in. Invalid on a kernel without namespaces.
Fd spare_namespace();

}  // namespace rdmalab::agent
