// SPDX-License-Identifier: GPL-2.0
#include "lab/guest.h"

#include <thread>

#include "base/install.h"
#include "base/kmod.h"
#include "kernel/debian.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestRequest = 120s;
constexpr auto kLongestSweep = 400s;
constexpr const char* kLeaks = "/sys/kernel/debug/kmemleak";
// kmemleak reports no object younger than five seconds.
constexpr auto kLeakAge = 5100ms;
constexpr size_t kMostOutput = 1 << 20;
// TAINT_BAD_PAGE, TAINT_DIE, TAINT_WARN and TAINT_SOFTLOCKUP
constexpr uint64_t kFaultTaints = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14;

Strings variables_for(Cache& cache, const Leg& leg, const FabricPlan& fabric) {
  Strings path = {environment("PATH", "/usr/bin:/bin"), "/usr/local/sbin:/usr/sbin:/sbin"};
  std::vector<fs::path> programs = {install::executable()};
  append(programs, fabric.programs);
  for (const fs::path& program : programs) {
    if (!contains(program.native(), ":")) path.push_back(program.parent_path());
  }
  Strings python;
  for (const std::string& name : leg.packages) {
    const fs::path usr = unpacked_package(cache, name) / "usr";
    path.insert(path.begin(), {usr / "sbin", usr / "bin"});
    python.push_back(usr / "lib/python3/dist-packages");
  }
  Strings variables = {"PATH=" + join(path, ":"), "HOME=/tmp", "USER=root",
                       fmt::format("SUDO_UID={}", getuid()),
                       "RDMALAB_FABRIC=" + find_fabric(leg.fabric).name};
  append(variables, fabric.variables);
  if (leg.series.stock) variables.emplace_back("RDMALAB_STOCK=1");
  if (!python.empty()) {
    append(variables, {"PYTHONPATH=" + join(python, ":"),
                       "RDMALAB_PACKAGES=" + (cache.root() / "programs").string()});
  }
  for (const char* name : {"TERM", "LANG", "TZ"}) {
    if (!environment(name).empty())
      variables.push_back(fmt::format("{}={}", name, environment(name)));
  }
  return variables;
}

DebugFiles debug_files_of(const ModuleSet& set) {
  DebugFiles files;
  for (const fs::path& file : files_below(set.unstripped()))
    files[module_name(file)] = set.unstripped() / file;
  if (const fs::path vmlinux = set.kernel.headers / "vmlinux"; fs::exists(vmlinux))
    files[""] = vmlinux;
  return files;
}

}  // namespace

Job::Sink keep_in(std::string& text) {
  return [&text](std::string_view data) {
    if (text.size() < kMostOutput) text += data;
  };
}

Guest::Guest(Cache& cache, const Leg& leg, const ModuleSet& set)
    : set_(set), debug_files_(debug_files_of(set)), debugger_(leg.machine.debugger) {
  const FabricPlan fabric = find_fabric(leg.fabric).plan(cache, leg.machine, leg.subnet);
  variables_ = variables_for(cache, leg, fabric);
  channel_ = boot(cache, leg, set, fabric);

  Strings visible = {folder_, cache.root(), install::executable().parent_path(),
                     install::helper("agent").parent_path(), install::data("tools")};
  append(visible, leg.visible);
  append(visible, fabric.visible);
  channel_->allow(kLongestRequest);
  channel_->call({protocol::MountHost{set.kernel.release, fs::canonical(set.tree()),
                                      leg.machine.writable, visible}});
  if (!fabric.after_mount) return;
  status_of(watch(kLongestSweep, [&] {
    fabric.after_mount(*channel_);
    return 0;
  }));
}

void Guest::wait_for_debugger() {
  channel_->allow(kLongestRequest);
  rdmalab::wait_for_debugger(*channel_, debugger_, debug_files_, set_.built_in(), set_.source());
}

std::string Guest::blocked_tasks() {
  channel_->console().take_recent();
  try {
    // The first key raises the console's level, so that the second's report shows.
    for (const char key : {'8', 'w'}) {
      channel_->qemu().sysrq(key);
      channel_->drain_console();
    }
  } catch (const Error&) {
    return {};
  }
  const std::string report = channel_->console().take_recent();
  const size_t first = report.find("task:");
  return first == std::string::npos ? "" : report.substr(report.rfind('\n', first) + 1);
}

Outcome Guest::watch(std::chrono::seconds limit, const std::function<int()>& work) {
  Outcome outcome;
  std::optional<std::string> refusal;
  uint64_t taint = taint_;
  try {
    channel_->allow(limit);
    try {
      outcome.status = work();
    } catch (const Error& error) {
      refusal = error.what();
    }
    channel_->allow(kLongestRequest);
    taint = channel_->sync();
  } catch (const GuestLost& lost) {
    channel_->drain_console();
    (lost.timed_out ? outcome.timed_out : outcome.stopped) = true;
  }

  outcome.fault = with_source_lines(channel_->console().take_fault().value_or(""), debug_files_);
  if (outcome.fault.empty() && (taint & ~taint_ & kFaultTaints) != 0) {
    outcome.fault =
        fmt::format("its taint became {:#x}, with nothing on the console; see dmesg\n", taint);
  }
  taint_ = taint;
  if (outcome.timed_out) outcome.stuck = blocked_tasks();
  if (refusal && outcome.guest_usable())
    throw Error("{}\n{}", *refusal, indent(channel_->console().tail(8), "  "));
  return outcome;
}

std::string Guest::output_of(const Strings& argv, std::chrono::seconds limit) {
  std::string output, errors;
  const Job job{.argv = argv, .out = keep_in(output), .err = keep_in(errors)};
  if (status_of(watch(limit, [&] { return run(job); })) != 0)
    throw Error("{} failed in the guest:\n{}{}", join(argv, " "), output, errors);
  return output;
}

Outcome Guest::scan_for_leaks() {
  if (!set_.kernel.has("DEBUG_KMEMLEAK")) return {};
  std::string leaks;
  Outcome outcome = watch(kLongestRequest, [&] {
    // An object counts as leaked once two scans have found it unchanged.
    const auto old_enough = Clock::now() + kLeakAge;
    channel_->write(kLeaks, "scan");
    std::this_thread::sleep_until(old_enough);
    channel_->write(kLeaks, "scan");
    leaks = channel_->read(kLeaks);
    return 0;
  });
  outcome.fault += with_source_lines(leaks, debug_files_);
  return outcome;
}

Outcome Guest::conclude(const Outcome& outcome) {
  Outcome last = watch(kLongestRequest, [] { return 0; });
  if (last.guest_usable()) last = scan_for_leaks();
  return last.guest_usable() ? outcome : last;
}

int Guest::run(Job job) {
  append(job.variables, variables_);
  job.variables.push_back("PWD=" + folder_.string());
  return channel_->run(job, folder_);
}

void Guest::load(const Strings& modules) {
  for (const std::string& module : modules) {
    if (contains(module, "/")) debug_files_[module_name(module)] = module;
  }
  if (!modules.empty()) load_modules(*channel_, set_, modules);
}

}  // namespace rdmalab
