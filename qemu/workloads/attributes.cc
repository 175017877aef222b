// SPDX-License-Identifier: GPL-2.0
// What an administrator reads and sets in sysfs and configfs.

#include <fcntl.h>

#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

// A table has hundreds of empty entries, which take long and show nothing more.
bool is_late_entry(const fs::path& file) {
  return parse_integer(file.filename().string()).value_or(0) > 2;
}

// Some refuse, such as the type of a GID that is not there.
size_t read_all_below(const fs::path& folder) {
  size_t answers = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (is_late_entry(entry) || !entry.is_regular_file()) continue;
    const Fd file(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    char first = 0;
    answers += read(file.get(), &first, 1) > 0 ? 1U : 0U;
  }
  return answers;
}

void set_for_now(Setup& setup, const fs::path& file, const std::string& value) {
  const std::string old = read_file(file);
  put(file, value + "\n");
  setup.at_end([=] { put(file, old); });
  require(trim(read_file(file)) == value, file.string() + " keeps what it is given");
}

WORKLOAD(attributes) {
  const fs::path device = "/sys/class/infiniband/" + device_name() + "/";
  Setup setup;
  const fs::path port = setup.folder("/sys/kernel/config/rdma_cm/" + device_name()) / "ports/1";
  require(try_write(port / "default_roce_mode", "none").value != 0, "an unknown mode is refused");
  if (fabric() == "roce") {
    set_for_now(setup, port / "default_roce_mode", "RoCE v2");
    set_for_now(setup, port / "default_roce_tos", "32");
    set_for_now(setup, device / "ports/1/hw_counters/lifespan", "20");
  }
  Pair pair;
  pair.exchange();
  read_all_below(port);
  require(read_all_below(device) > 10, "a device has its attributes");
  require(read_all_below("/sys/class/infiniband_verbs/uverbs0/") > 2, "its verbs have theirs");
  pair.disconnect();
  setup.end();
}

}  // namespace
}  // namespace rdmalab::test
