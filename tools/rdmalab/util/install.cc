// SPDX-License-Identifier: GPL-2.0
#include "util/install.h"

#include "util/error.h"

namespace rdmalab::install {
namespace {

// A checkout has build/rdmalab, an installation bin/rdmalab.
fs::path top() {
  return executable().parent_path().parent_path();
}

bool in_checkout() {
  return fs::exists(top() / "tools/modules/stage.sh");
}

fs::path existing(fs::path path) {
  if (!fs::exists(path)) {
    throw Error("{} is missing; run \"make{}\" again", path.string(),
                in_checkout() ? "" : " install");
  }
  return path;
}

}  // namespace

fs::path executable() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path data(const fs::path& name) {
  return existing((in_checkout() ? top() : top() / "share/rdmalab") / name);
}

fs::path helper(const std::string& name) {
  return existing(in_checkout() ? executable().parent_path() / "libexec" / name
                                : top() / "libexec/rdmalab" / name);
}

}  // namespace rdmalab::install
