// SPDX-License-Identifier: GPL-2.0
#include "lab/guest.h"

#include <thread>

#include "base/hash.h"
#include "base/install.h"
#include "base/kmod.h"
#include "kernel/apt.h"
#include "lab/leaks.h"
#include "lab/view.h"
#include "vm/debugger.h"
#include "vm/programs.h"
#include "vm/root.h"
#include "workloads/table.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

// At each end of what a command prints.
constexpr size_t kKeptEnd = 256 << 10;
constexpr const char* kModprobeOptions = "/run/modprobe.d/zz-rdmalab.conf";

constexpr auto kLongestStep = 30s, kHurriedStep = 5s;
// A protocol such as RTRS waits 30 s for a peer that is gone.
constexpr auto kLongestStepWithoutPeer = 40s;
// It goes with ib_core, and then reports the devices that were never released.
constexpr const char* kReleaseWatch = "lab_release";
constexpr const char* kLeaks = "/sys/kernel/debug/kmemleak";
// kmemleak reports no object younger than five seconds.
constexpr auto kLeakAge = 5100ms;
// On a busy host, they take minutes after the upper layers have run.
constexpr auto kLongestScans = 600s;

// A folder that has each of them under its own name.
fs::path folder_of(Cache& cache, const Architecture& arch, const Strings& packages) {
  std::map<std::string, fs::path> tops;
  for (const std::string& name : packages) tops[name] = unpacked_package(cache, arch, name);
  Hash key;
  for (const auto& [name, top] : tops) key.add(top.filename().native());
  return cache.entry("programs/" + key.hex(), [&](const Cache::BuildDir& dir) {
    for (const auto& [name, top] : tops) link_within(cache, top, dir.folder / name);
  });
}

Strings variables_for(Cache& cache, const Leg& leg, const FabricPlan& fabric) {
  Strings path = {environment("PATH", "/usr/bin:/bin"), "/usr/local/sbin:/usr/sbin:/sbin"};
  // The user's folders may have programs that need the host's libraries.
  if (!leg.root.empty()) path[0] = "/usr/local/bin:/usr/bin:/bin";
  std::vector<fs::path> programs = {guest_tool(leg.arch())};
  append(programs, fabric.programs);
  for (const fs::path& program : programs) {
    if (!contains(program.native(), ":")) path.push_back(program.parent_path());
  }
  path.push_back(guest_helper(leg.arch(), "agent").parent_path());
  Strings python, libraries;
  Strings unpacked = leg.unpacked;
  if (!is_debian_root(leg.root)) append(unpacked, leg.packages);
  const fs::path packages = unpacked.empty() ? "" : folder_of(cache, leg.arch(), unpacked);
  for (const std::string& name : unpacked) {
    const fs::path top = packages / name;
    python.push_back(top / "usr/lib/python3/dist-packages");
    for (const fs::path& prefix : {top, top / "usr"}) {
      path.insert(path.begin(), {prefix / "sbin", prefix / "bin"});
      // They fit only the host's own libraries.
      const fs::path lib = prefix / "lib" / leg.arch().triplet();
      if (leg.root.empty() && is_folder(lib)) libraries.push_back(lib);
    }
  }
  Strings variables = {"PATH=" + join(path, ":"),
                       "HOME=/tmp",
                       "USER=root",
                       fmt::format("SUDO_UID={}", getuid()),
                       "RDMALAB_FABRIC=" + find_fabric(leg.fabric).name,
                       fmt::format("{}={}", kWorkloadsVariable, join(workload_tables(), ":"))};
  append(variables, fabric.variables);
  if (leg.build.series.stock) variables.emplace_back("RDMALAB_STOCK=1");
  if (!libraries.empty()) variables.push_back("LD_LIBRARY_PATH=" + join(libraries, ":"));
  if (!packages.empty()) {
    append(variables, {"PYTHONPATH=" + join(python, ":"), "RDMALAB_PACKAGES=" + packages.string()});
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
  for (const fs::path& file : set.user_modules) files[module_name(file)] = file;
  if (const fs::path vmlinux = set.kernel.headers / "vmlinux"; fs::exists(vmlinux))
    files[""] = vmlinux;
  return files;
}

// The InfiniBand adapters go with their module, and so first, as the other devices do.
protocol::TearDown modules_to_unload(const ModuleSet& set) {
  Strings names = {"rdmasim_ib"};
  const Strings users = set.user_module_names();
  names.insert(names.end(), users.rbegin(), users.rend());
  for (const auto& [name, file] : modules_in(set.lab_modules())) {
    if (!contains(kBootModules, name) && name != kReleaseWatch && name != kLeakWatch &&
        name != kDisturber)
      names.push_back(name);
  }
  const Strings stack = install::names_in("tools/modules/modules");
  Strings others;
  for (const std::string& path : set.reached()) {
    const std::string name = module_name(path);
    // The guest's files and ports depend on these.
    if (contains(name, "virtio") || contains(name, "9p") || name == "fuse" || contains(stack, name))
      continue;
    (is_within(path, "drivers/infiniband") ? names : others).push_back(name);
  }
  names.insert(names.end(), stack.rbegin(), stack.rend());
  return {names, others};
}

std::string modprobe_options(const Parameters& all) {
  std::string text;
  for (const auto& [module, parameters] : all.of_modules)
    text += fmt::format("options {}{}\n", module, replace_all(parameters, "\\", "\\\\"));
  return text;
}

}  // namespace

Job::Sink keep_in(std::string& text) {
  return [&text](std::string_view data) {
    text += data;
    if (text.size() > 4 * kKeptEnd)
      text.replace(kKeptEnd, text.size() - 2 * kKeptEnd, "\n[rdmalab: output is left out here]\n");
  };
}

Guest::Guest(Cache& cache, Leg leg, const ModuleSet& set, std::chrono::seconds limit)
    : leg_(std::move(leg)),
      boot_{cache, leg_, set},
      variables_(variables_for(cache, leg_, boot_.fabric)),
      debug_files_(debug_files_of(set)) {
  const protocol::Message view = view_of(boot_, folder_);
  const Machine& machine = leg_.machine;
  try {
    channel_ = boot_.start();
  } catch (const GuestFailure& failure) {
    throw GuestFailure(with_sources(failure.outcome));
  }
  status_of(watch(kLongestRequest, [&] {
    channel_->follow_log(true);
    channel_->call(view);
    if (machine.cpus > kUsualCpus) check_cpus(machine.cpus);
    if (!machine.disks.empty()) find_disks(machine.disks.size());
    if (const std::string options = modprobe_options(boot_.parameters); !options.empty())
      channel_->write(kModprobeOptions, options);
    if (boot_.fabric.after_mount) boot_.fabric.after_mount(*channel_);
    if (leg_.teardown) own_mounts_ = channel_->read("/proc/self/mounts");
    return 0;
  }));
  for (const Strings& command : leg_.setup) output_of(command, kLongestRequest);
  if (leg_.devices.empty() && set.user_modules.empty()) return;
  status_of(watch(limit, [&] {
    if (!leg_.devices.empty()) load({"rdmasim"});
    for (const std::string& device : leg_.devices)
      channel_->write("/sys/devices/rdmasim/new_device", device);
    load(set.user_module_names());
    return 0;
  }));
}

void Guest::check_cpus(unsigned count) {
  const std::string online = trim(channel_->read("/sys/devices/system/cpu/online"));
  if (online == fmt::format("0-{}", count - 1)) return;
  throw Error("--cpus {}: {} brings up only the CPUs {}; CONFIG_NR_CPUS may be too small", count,
              set_.kernel.name, online);
}

// The kernel names them in the order in which it finds them.
void Guest::find_disks(size_t count) {
  if (!set_.kernel.has("VIRTIO_BLK"))
    throw Error("a disk needs CONFIG_VIRTIO_BLK, which {} lacks", set_.kernel.name);
  load({"virtio_blk"});
  std::map<std::string, std::string> devices;
  for (char letter = 'a'; devices.size() < count; ++letter) {
    const std::string serial = channel_->read(fmt::format("/sys/block/vd{}/serial", letter));
    if (serial.starts_with(kDiskSerial)) devices[serial] = fmt::format("/dev/vd{}", letter);
  }
  Strings all;
  for (const auto& [serial, device] : devices) all.push_back(device);
  append(variables_, {"RDMALAB_DISK=" + all[0], "RDMALAB_DISKS=" + join(all, " ")});
}

void Guest::wait_for_debugger() {
  if (leg_.machine.debugger.empty()) return;
  if (!leg_.label.empty()) progress(fmt::format("this guest is \"{}\"", leg_.label));
  channel_->allow(kLongestRequest);
  // gdb gets the addresses of what is loaded now.
  const Strings stack = install::names_in("tools/modules/modules");
  for (const std::string& path : set_.reached()) {
    if (!contains(stack, module_name(path))) load({module_name(path)});
  }
  rdmalab::wait_for_debugger(*channel_, leg_.arch(), leg_.machine.debugger, debug_files_,
                             set_.built_in(), set_.source());
}

Outcome Guest::watch(std::chrono::seconds limit, const std::function<int()>& work) {
  Outcome outcome = channel_->watch(limit, [&] {
    try {
      return work();
    } catch (const Error& refusal) {
      // The kernel gives its reasons in its log.
      Outcome failure = channel_->watch(kLongestRequest, [] { return 0; });
      throw GuestFailure(failure += {.error = fmt::format("{}\n{}", refusal.what(),
                                                          indent(channel_->log().tail(8), "  "))});
    }
  });
  // After a fault, which may do that too, the next test gets a new guest anyway.
  if (channel_->log().take_lockdep_off() && set_.kernel.has("LOCKDEP") && outcome.fault.empty())
    outcome.error += "a taint has switched lockdep off, so no lock was checked after it\n";
  usable_ = usable_ && outcome.guest_usable();
  return with_sources(outcome);
}

Outcome Guest::with_sources(Outcome outcome) const {
  outcome.fault = with_source_lines(outcome.fault, debug_files_);
  outcome.stuck = with_source_lines(outcome.stuck, debug_files_);
  for (const auto& [copy, original] : set_.originals)
    outcome.fault = replace_all(outcome.fault, copy, original);
  return outcome;
}

std::string Guest::output_of(const Strings& argv, std::chrono::seconds limit) {
  std::string output, errors;
  const Job job{.argv = argv, .out = keep_in(output), .err = keep_in(errors)};
  if (status_of(run(job, limit)) != 0)
    throw Error("{} failed in the guest:\n{}{}", join(argv, " "), output, errors);
  return output;
}

Outcome Guest::run(Job job, std::chrono::seconds limit) {
  if (trial_ && limit > 0s) {
    job.limit = static_cast<unsigned>(limit.count());
    limit += longest_step();
  }
  return watch(limit, [&] { return run(job); });
}

void Guest::begin_trial(const Trial& trial) {
  channel_->allow(kLongestStep);
  if (trial.needs_library() && !std::exchange(has_library_, true))
    channel_->write(kCarelessLibrary, read_file(guest_helper(leg_.arch(), "careless.so")));
  channel_->log().remark("trial: " + sentence_of(trial.disturbances));
  trial.begin(*channel_);
  trial_ = trial;
  was_disturbed_ = was_disturbed_ || !trial.disturbances.empty();
}

std::optional<Trace> Guest::end_trial() {
  const std::optional<Trial> trial = std::exchange(trial_, {});
  std::optional<Trace> trace;
  channel_->allow(longest_step());
  // If it dies now, the next work hears why.
  if (trial && usable_) attempt([&] { trace = trial->end(*channel_); });
  return trace;
}

int Guest::run(Job job) {
  if (trial_) trial_->adapt(job);
  append(job.variables, variables_);
  job.variables.push_back("PWD=" + folder_.string());
  return channel_->run(job, folder_);
}

uint64_t Guest::calls_of_change() {
  uint64_t calls = 0;
  if (!leg_.machine.counts) return calls;
  const std::vector<uint32_t> counts = channel_->counts();
  for (const CountedFunction& function : set_.counted->functions)
    calls += function.changed.empty() ? 0 : counts.at(function.entry);
  return calls;
}

std::chrono::seconds Guest::longest_step() const {
  return leg_.machine.hurried ? kHurriedStep
         : was_disturbed_     ? kLongestStepWithoutPeer
                              : kLongestStep;
}

Strings Guest::leak_suspects() {
  if (!boot_.watches_leaks()) return {};
  Strings suspects = set_.changed_modules();
  append(suspects, set_.user_module_names());
  append(suspects, leg_.suspects);
  // On an error path, it is often what a callee has allocated that leaks.
  if (leg_.build.hooked) append(suspects, install::names_in("tools/modules/modules"));
  if (suspects.empty() || LeakCheck::is_possible(*channel_)) return suspects;
  progress_once(
      fmt::format("leaks go unseen on {}, which lacks kprobes or has CFI; --debug sees them",
                  set_.kernel.name));
  return {};
}

Outcome Guest::tear_down() {
  if (!leg_.teardown) return listen();
  // The adapters go in one step.
  const std::chrono::seconds more(std::max<size_t>(leg_.subnet.topology.adapters().size(), 2) - 2);
  const auto limit = leg_.machine.debugger.empty() ? longest_step() + more : 0s;
  std::string step;
  const Job steps{
      .argv = {},
      .out =
          [&](std::string_view next) {
            step = next;
            channel_->log().remark("teardown: " + step);
            channel_->allow_running(limit);
          },
      .err = [](std::string_view why) { progress(fmt::format("teardown passes over {}", why)); }};
  std::vector<Leak> leaks;
  Outcome outcome = watch(leg_.machine.hurried ? 2 * kHurriedStep : kLongestRequest, [&] {
    LeakCheck check(*channel_, leak_suspects());
    if (set_.kernel.has("DEBUG_KMEMLEAK")) symbols_ = channel_->read("/proc/kallsyms");
    if (contains("\n" + channel_->read("/proc/modules"), "\nib_core ")) load({kReleaseWatch});
    protocol::TearDown request = modules_to_unload(set_);
    request.validate_slabs = boot_.is_poisoned();
    request.may_lack_peer = was_disturbed_;
    channel_->call({request, own_mounts_}, steps);
    leaks = check.leaks();
    return 0;
  });
  // What another fault has cut short leaves its memory behind.
  if (outcome.clean()) {
    Outcome leaked = leak_fault(leaks);
    leaked.fault = with_source_lines(leaked.fault, debug_files_, true);
    outcome += leaked;
  }
  if (!step.empty() && std::exchange(outcome.timed_out, false)) {
    outcome +=
        {.fault = fmt::format("teardown missed its deadline of {} s to {}\n", limit.count(), step),
         .titles = {"teardown cannot " + step}};
  } else if (!step.empty() && !outcome.fault.empty()) {
    outcome.fault.insert(0, "during teardown, ");
  }
  return outcome;
}

Outcome Guest::scan_for_leaks() {
  if (!set_.kernel.has("DEBUG_KMEMLEAK")) return {};
  std::string leaks;
  Outcome outcome = watch(kLongestScans, [&] {
    // An object counts as leaked once two scans have found it unchanged.
    const auto old_enough = Clock::now() + kLeakAge;
    channel_->write(kLeaks, "scan");
    std::this_thread::sleep_until(old_enough);
    channel_->write(kLeaks, "scan");
    leaks = channel_->read(kLeaks);
    return 0;
  });
  if (leaks.empty()) return outcome;
  leaks = with_module_symbols(leaks, symbols_);
  FaultTitles titles;
  for (const std::string& line : lines(leaks)) titles.add(line, true);
  // The log only counts them.
  if (outcome.titles == Strings{"memory leak"}) outcome = {.error = outcome.error};
  return outcome += kernel_fault(with_source_lines(leaks, debug_files_), titles.take());
}

Outcome Guest::flush_disks() {
  if (std::ranges::none_of(leg_.machine.disks, &Disk::keeps_writes)) return {};
  channel_->allow(kLongestRequest);
  if (attempt([&] { channel_->flush_disks(); }).clean()) return {};
  return {.error =
              "the guest could not write its cache to the disk, so the image may lack its last "
              "writes\n"};
}

}  // namespace rdmalab
