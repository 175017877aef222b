// SPDX-License-Identifier: GPL-2.0
// The verbs as write() gives them. The kernel has other handlers for those than for ioctl().

#include <dlfcn.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

#include <cstdarg>

#include "workloads/workload.h"

namespace rdmalab::test {
namespace {

bool hides_verbs_ioctl = false;
unsigned hidden_ioctls = 0;

WORKLOAD(write_abi) {
  hides_verbs_ioctl = true;
  for (const std::string& name : words(fabric() == "iwarp" ? "in_use srq" : "in_use srq ud"))
    built_in_workloads().at(name)();
  require(hidden_ioctls > 0, "libibverbs has tried ioctl() first");
}

}  // namespace

// libibverbs falls back on write() where this answers as a kernel without that interface does.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int ioctl(int fd, unsigned long command, ...) noexcept {
  static const auto kNext = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  if (hides_verbs_ioctl && command == RDMA_VERBS_IOCTL) {
    ++hidden_ioctls;
    errno = ENOTTY;
    return -1;
  }
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  return kNext(fd, command, argument);
}

}  // namespace rdmalab::test
