// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <vector>

#include "system.h"

namespace rdmalab::agent {

struct HostView {
  std::string release;
  fs::path module_tree;
  std::vector<fs::path> writable;
  std::vector<fs::path> visible;  // even below /tmp, which is otherwise the guest's own
};

// /proc, /sys, /dev and /run, in the initramfs.
void mount_kernel_filesystems();
// Makes the host's files the root of the guest.
void enter_host(const HostView& view);

}  // namespace rdmalab::agent
