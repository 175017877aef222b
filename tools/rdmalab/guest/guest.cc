// SPDX-License-Identifier: GPL-2.0
#include "guest/guest.h"

#include <thread>

#include "guest/debugger.h"
#include "modules/kmod.h"
#include "util/error.h"
#include "util/install.h"

namespace rdmalab {
namespace {

using protocol::Type;
using namespace std::chrono_literals;

constexpr auto kLongestRequest = 120s;
constexpr auto kLongestSweep = 400s;
constexpr const char* kLeaks = "/sys/kernel/debug/kmemleak";
// kmemleak reports no object younger than five seconds.
constexpr auto kLeakAge = 5100ms;
constexpr size_t kMostOutput = 1 << 20;
// TAINT_BAD_PAGE, TAINT_DIE, TAINT_WARN and TAINT_SOFTLOCKUP
constexpr uint64_t kFaultTaints = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14;

Strings variables_for(const BootPlan& plan) {
  std::string path = environment("PATH", "/usr/bin:/bin") + ":/usr/local/sbin:/usr/sbin:/sbin";
  for (const fs::path& program : {install::executable(), plan.opensm}) {
    if (!program.empty() && !contains(program.native(), ":"))
      path += ":" + program.parent_path().string();
  }
  const unsigned rank = plan.machine.plug ? plan.machine.plug->rank : 0;
  Strings variables = {"PATH=" + path,
                       "HOME=/tmp",
                       "USER=root",
                       fmt::format("SUDO_UID={}", getuid()),
                       "RDMALAB_FABRIC=" + plan.fabric.name,
                       "RDMALAB_DEV=" + plan.fabric.device,
                       "RDMALAB_ADDR=" + host_address(rank),
                       "RDMALAB_ADDR6=" + host_address6(rank)};
  if (plan.set.stock) variables.emplace_back("RDMALAB_STOCK=1");
  if (plan.fabric.is_infiniband()) append(variables, subnet_variables(plan.subnet));
  if (plan.machine.plug) {
    append(variables,
           {fmt::format("RDMALAB_RANK={}", rank), "RDMALAB_PEER_ADDR=" + host_address(1 - rank),
            "RDMALAB_PEER_ADDR6=" + host_address6(1 - rank)});
  }
  for (const char* name : {"TERM", "LANG", "TZ"}) {
    if (const std::string value = environment(name); !value.empty()) {
      variables.push_back(fmt::format("{}={}", name, value));
    }
  }
  return variables;
}

BootPlan plan_for(Cache& cache, const ModuleSet& set, const GuestOptions& options) {
  if (const std::string reason = lacks_fabric(set, options.fabric); !reason.empty())
    throw Error("cannot run on {}: {}", set.kernel.name, reason);
  const Fabric& fabric = find_fabric(options.fabric);
  // A CPU that spins until the other answers is many times slower if that one waits for a core.
  const bool crowded = options.guests_at_once > cpu_count() / 2;
  return {set,
          fabric,
          {options.plain ? set.kernel.packed_image() : set.kernel.image, set.kernel.has("ACPI"),
           options.memory_mib, options.writable, options.plug, options.debugger,
           options.count_instructions ? Accelerator::kCounting : Accelerator::kEmulation,
           options.plain, crowded},
          options.cold || options.count_instructions || options.plain,
          options.subnet,
          fabric.is_infiniband() ? obtain_opensm(cache) : fs::path()};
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

Guest::Guest(Cache& cache, const ModuleSet& set, const GuestOptions& options)
    : set_(set), debug_files_(debug_files_of(set)), debugger_(options.debugger) {
  const BootPlan plan = plan_for(cache, set, options);
  const bool manage_now = plan.fabric.is_infiniband() && plan.subnet.manager_needs_host();
  variables_ = variables_for(plan);
  link_ = boot(cache, plan);

  Strings view = {set.kernel.release, fs::canonical(set.tree()),
                  std::to_string(options.writable.size())};
  view.insert(view.end(), options.writable.begin(), options.writable.end());
  view.insert(view.end(), options.visible.begin(), options.visible.end());
  append(view, {folder_, cache.root(), install::executable().parent_path(),
                install::helper("agent").parent_path()});
  if (manage_now) view.push_back(plan.subnet.config_folder);
  link_->allow(kLongestRequest);
  link_->call(Type::kMountHost, view);
  if (manage_now) set_up(kLongestSweep, [&] { manage_subnet(*link_, plan.subnet, plan.opensm); });
}

void Guest::wait_for_debugger() {
  link_->allow(kLongestRequest);
  rdmalab::wait_for_debugger(*link_, debug_files_, debugger_);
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

  outcome.fault = with_source_lines(console().take_fault().value_or(""), debug_files_);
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

void Guest::set_up(std::chrono::seconds limit, const std::function<void()>& work) {
  status_of(watch(limit, [&] {
    work();
    return 0;
  }));
}

std::string Guest::output_of(const Strings& argv, std::chrono::seconds limit) {
  std::string output;
  if (status_of(watch(limit, [&] { return run(argv, output); })) != 0)
    throw Error("{} failed in the guest:\n{}", join(argv, " "), output);
  return output;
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
  return link_->run(job, folder_);
}

int Guest::run(const Strings& argv, std::string& output) {
  const Job::Sink keep = [&](std::string_view data) {
    if (output.size() < kMostOutput) output += data;
  };
  return run({.argv = argv, .out = keep, .err = keep});
}

void Guest::load(const Strings& modules) {
  for (const std::string& module : modules) {
    if (contains(module, "/")) debug_files_[module_name(module)] = module;
  }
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
