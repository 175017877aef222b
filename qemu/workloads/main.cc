// SPDX-License-Identifier: GPL-2.0
// workload [NAME]: loads the modules of a workload and runs it. Without a name it lists them.

#include <csignal>

#include "workloads/table.h"
#include "workloads/workload.h"

namespace rdmalab::test {
namespace {

void load_modules(const Workload& workload) {
  for (const Strings& module : workload.modules) {
    if (fs::exists("/sys/module/" + replace_all(module[0], "-", "_"))) continue;
    Strings argv = {"modprobe", "--"};
    append(argv, module);
    const Output said = capture({argv, {{"LC_ALL", "C"}}});
    if (contains(said.err, "not found in directory"))
      throw Unavailable("the kernel has no module {}", module[0]);
    if (said.status != 0) throw Error("{}", trim(said.err));
  }
}

int perform(const Workload& workload) {
  if (!contains(workload.fabrics, fabric()))
    throw Unavailable("it runs on {}, and not on {}", join(workload.fabrics, " and "), fabric());
  load_modules(workload);
  if (workload.command.empty()) {
    built_in_workloads().at(workload.name)();
    return 0;
  }
  return Process({.argv = workload.command, .cwd = workload.folder}).wait();
}

}  // namespace
}  // namespace rdmalab::test

int main(int argc, char** argv) {
  using namespace rdmalab;
  signal(SIGPIPE, [](int) {});
  int status = 0;
  const auto work = [&] {
    const auto all = read_workloads(split(test::from_lab(kWorkloadsVariable), ':'));
    if (argc > 2) throw Error("name one workload");
    if (argc < 2) {
      for (const Workload& one : all) fmt::print("{:12}{}\n", one.name, join(one.fabrics, " "));
      return;
    }
    try {
      status = test::perform(find_workload(all, argv[1]));
    } catch (const test::Unavailable& lack) {
      fmt::print(stderr, "{}\n", lack.what());
      status = kWorkloadSkips;
    }
  };
  return test::guarded(work) != 0 ? 1 : status;
}
