// SPDX-License-Identifier: GPL-2.0
#include "lab/guest.h"

#include "base/install.h"
#include "base/kmod.h"
#include "kernel/debian.h"
#include "vm/programs.h"
#include "vm/root.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

// At each end of what a command prints.
constexpr size_t kKeptEnd = 256 << 10;
constexpr const char* kModprobeOptions = "/run/modprobe.d/zz-rdmalab.conf";

Strings variables_for(Cache& cache, const Leg& leg, const FabricPlan& fabric) {
  Strings path = {environment("PATH", "/usr/bin:/bin"), "/usr/local/sbin:/usr/sbin:/sbin"};
  // The user's folders may have programs that need the host's libraries.
  if (!leg.root.empty()) path[0] = "/usr/local/bin:/usr/bin:/bin";
  std::vector<fs::path> programs = {guest_tool()};
  append(programs, fabric.programs);
  for (const fs::path& program : programs) {
    if (!contains(program.native(), ":")) path.push_back(program.parent_path());
  }
  Strings python;
  fs::path packages;
  Strings unpacked = leg.unpacked;
  if (!is_debian_root(leg.root)) append(unpacked, leg.packages);
  for (const std::string& name : unpacked) {
    const fs::path usr = unpacked_package(cache, name) / "usr";
    packages = usr.parent_path().parent_path();
    path.insert(path.begin(), {usr / "sbin", usr / "bin"});
    python.push_back(usr / "lib/python3/dist-packages");
  }
  Strings variables = {"PATH=" + join(path, ":"), "HOME=/tmp", "USER=root",
                       fmt::format("SUDO_UID={}", getuid()),
                       "RDMALAB_FABRIC=" + find_fabric(leg.fabric).name};
  append(variables, fabric.variables);
  if (leg.series.stock) variables.emplace_back("RDMALAB_STOCK=1");
  if (!python.empty())
    append(variables, {"PYTHONPATH=" + join(python, ":"), "RDMALAB_PACKAGES=" + packages.string()});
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

std::string modprobe_options(const ModuleSet& set) {
  std::string text;
  for (const auto& [module, parameters] : set.parameters)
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

Guest::Guest(Cache& cache, const Leg& leg, const ModuleSet& set)
    : set_(set),
      debug_files_(debug_files_of(set)),
      debugger_(leg.machine.debugger),
      adapters_(leg.subnet.topology.adapters().size()) {
  const FabricPlan fabric = find_fabric(leg.fabric).plan(cache, leg.machine, leg.subnet);
  variables_ = variables_for(cache, leg, fabric);
  const protocol::Message view = view_of(cache, leg, set, fabric, folder_);
  channel_ = boot(cache, leg, set, fabric);
  status_of(watch(kLongestRequest, [&] {
    channel_->follow_log(true);
    channel_->call(view);
    if (leg.machine.cpus > kUsualCpus) check_cpus(leg.machine.cpus);
    if (!leg.machine.disks.empty()) find_disks(leg.machine.disks.size());
    if (!set.parameters.empty()) channel_->write(kModprobeOptions, modprobe_options(set));
    if (fabric.after_mount) fabric.after_mount(*channel_);
    if (leg.teardown) own_mounts_ = channel_->read("/proc/self/mounts");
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
  channel_->allow(kLongestRequest);
  // gdb gets the addresses of what is loaded now.
  const Strings stack = install::names_in("tools/modules/modules");
  for (const std::string& path : set_.reached()) {
    if (!contains(stack, module_name(path))) load({module_name(path)});
  }
  rdmalab::wait_for_debugger(*channel_, debugger_, debug_files_, set_.built_in(), set_.source());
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
  outcome.fault = with_source_lines(outcome.fault, debug_files_);
  outcome.stuck = with_source_lines(outcome.stuck, debug_files_);
  for (const auto& [copy, original] : set_.originals)
    outcome.fault = replace_all(outcome.fault, copy, original);
  return outcome;
}

std::string Guest::output_of(const Strings& argv, std::chrono::seconds limit) {
  std::string output, errors;
  const Job job{.argv = argv, .out = keep_in(output), .err = keep_in(errors)};
  if (status_of(watch(limit, [&] { return run(job); })) != 0)
    throw Error("{} failed in the guest:\n{}{}", join(argv, " "), output, errors);
  return output;
}

int Guest::run(Job job) {
  append(job.variables, variables_);
  job.variables.push_back("PWD=" + folder_.string());
  return channel_->run(job, folder_);
}

}  // namespace rdmalab
