// SPDX-License-Identifier: GPL-2.0
#include "guest/guest.h"

#include <thread>

#include "util/error.h"
#include "util/install.h"

namespace rdmalab {
namespace {

using protocol::Type;
using namespace std::chrono_literals;

constexpr auto kLongestRequest = 120s;
constexpr const char* kLeaks = "/sys/kernel/debug/kmemleak";
// kmemleak reports no object younger than five seconds.
constexpr auto kLeakAge = 5100ms;
constexpr size_t kMostOutput = 1 << 20;
// TAINT_BAD_PAGE, TAINT_DIE, TAINT_WARN and TAINT_SOFTLOCKUP
constexpr uint64_t kFaultTaints = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14;

Strings variables_for(const Fabric& fabric) {
  const fs::path tool_folder = install::executable().parent_path();
  Strings variables = {
      fmt::format("PATH={}:/usr/local/sbin:/usr/sbin:/sbin{}", environment("PATH", "/usr/bin:/bin"),
                  contains(tool_folder.native(), ":") ? "" : ":" + tool_folder.string()),
      "HOME=/tmp",
      "USER=root",
      "RDMALAB_FABRIC=" + fabric.name,
      "RDMALAB_DEV=" + fabric.device,
      fmt::format("RDMALAB_ADDR={}", kAddress),
      fmt::format("RDMALAB_ADDR6={}", kAddress6)};
  for (const char* name : {"TERM", "LANG", "TZ"}) {
    if (const std::string value = environment(name); !value.empty()) {
      variables.push_back(fmt::format("{}={}", name, value));
    }
  }
  return variables;
}

}  // namespace

Guest::Guest(Cache& cache, const ModuleSet& set, const GuestOptions& options)
    : set_(set), fabric_(find_fabric(options.fabric)) {
  link_ =
      boot(cache, {set,
                   fabric_,
                   {set.kernel.image, set.kernel.has("ACPI"), options.memory_mib, options.writable},
                   options.cold});

  Strings view = {set.kernel.release, set.tree(), std::to_string(options.writable.size())};
  view.insert(view.end(), options.writable.begin(), options.writable.end());
  view.insert(view.end(), options.visible.begin(), options.visible.end());
  append(view, {folder_, cache.root(), install::executable().parent_path(),
                install::helper("agent").parent_path()});
  link_->allow(kLongestRequest);
  link_->call(Type::kMountHost, view);
}

std::string Guest::blocked_tasks() {
  console().take_recent();
  try {
    // The first key raises the console's level, so that the second's report shows.
    for (const char key : {'8', 'w'}) {
      link_->qemu().sysrq(key);
      link_->drain_console();
    }
  } catch (const Error&) {
    return {};
  }
  const std::string report = console().take_recent();
  const size_t first = report.find("task:");
  return first == std::string::npos ? "" : report.substr(report.rfind('\n', first) + 1);
}

Outcome Guest::watch(std::chrono::seconds limit, const std::function<int()>& work) {
  Outcome outcome;
  std::optional<std::string> refusal;
  uint64_t taint = taint_;
  try {
    link_->allow(limit);
    try {
      outcome.status = work();
    } catch (const Error& error) {
      refusal = error.what();
    }
    link_->allow(kLongestRequest);
    taint = link_->sync();
  } catch (const GuestLost& lost) {
    link_->drain_console();
    (lost.timed_out ? outcome.timed_out : outcome.stopped) = true;
  }

  outcome.fault = console().take_fault().value_or("");
  if (outcome.fault.empty() && (taint & ~taint_ & kFaultTaints) != 0) {
    outcome.fault =
        fmt::format("its taint became {:#x}, with nothing on the console; see dmesg\n", taint);
  }
  taint_ = taint;
  if (outcome.timed_out) outcome.stuck = blocked_tasks();
  if (refusal && outcome.guest_usable())
    throw Error("{}\n{}", *refusal, indent(console().tail(8), "  "));
  return outcome;
}

Outcome Guest::scan_for_leaks() {
  if (!set_.kernel.has("DEBUG_KMEMLEAK")) return {};
  std::string leaks;
  Outcome outcome = watch(kLongestRequest, [&] {
    // An object counts as leaked once two scans have found it unchanged.
    const auto old_enough = Clock::now() + kLeakAge;
    write(kLeaks, "scan");
    std::this_thread::sleep_until(old_enough);
    write(kLeaks, "scan");
    leaks = link_->call(Type::kReadFile, {kLeaks});
    return 0;
  });
  outcome.fault += leaks;
  return outcome;
}

int Guest::run(Job job) {
  append(job.variables, variables_for(fabric_));
  if (set_.stock) job.variables.emplace_back("RDMALAB_STOCK=1");
  job.variables.push_back("PWD=" + folder_.string());
  return link_->run(job, folder_);
}

int Guest::run(const Strings& argv, std::string& output) {
  const Job::Sink keep = [&](std::string_view data) {
    if (output.size() < kMostOutput) output += data;
  };
  return run({.argv = argv, .out = keep, .err = keep});
}

void Guest::load(const Strings& modules) {
  if (!modules.empty()) load_modules(*link_, set_, modules);
}

void Guest::add_device(const std::string& shape) {
  load({"rdmasim"});
  write("/sys/devices/rdmasim/new_device", shape);
}

void Guest::write(const fs::path& file, const std::string& content) {
  link_->call(Type::kWriteFile, {file, content});
}

}  // namespace rdmalab
