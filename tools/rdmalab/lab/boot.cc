// SPDX-License-Identifier: GPL-2.0
#include "base/codec.h"
#include "base/hash.h"
#include "base/install.h"
#include "base/kmod.h"
#include "kernel/architecture.h"
#include "lab/guest.h"
#include "vm/programs.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestBoot = 300s;
constexpr auto kLongestRestore = 30s;
constexpr size_t kKeptSnapshots = 40;

using Files = std::map<std::string, std::string>;

Strings common_modules(const Kernel& kernel) {
  Strings names = words(uses_fuse(kernel) ? "fuse" : "9pnet_virtio 9p");
  append(names, words("overlay configfs dummy crc32c_generic ib_uverbs rdma_ucm ib_umad"));
  return names;
}

bool needs_pci(const Kernel& kernel) {
  if (kernel.has("VIRTIO_MMIO") &&
      (kernel.has(architecture().firmware) || kernel.has("VIRTIO_MMIO_CMDLINE_DEVICES")))
    return false;
  if (kernel.has("VIRTIO_PCI")) return true;
  throw Error("{} has neither CONFIG_VIRTIO_MMIO nor CONFIG_VIRTIO_PCI, and a guest needs one",
              kernel.name);
}

// An x86 kernel before 5.8 cannot be told the rate of its clock. If it fails to measure that, it
// waits for the PIT's interrupts, and a microvm's ACPI says that there is no PIT.
bool uses_acpi(const Kernel& kernel, bool pci) {
  const fs::path clock = kernel.source / "arch/x86/kernel/tsc.c";
  return kernel.has("ACPI") && (pci || !kernel.has("VIRTIO_MMIO_CMDLINE_DEVICES") ||
                                !fs::exists(clock) || contains(read_file(clock), "tsc_early_khz"));
}

void add_program(Files& files, const fs::path& program, const std::string& name) {
  files[name] = read_file(program);
  for (const auto& [path, library] : libraries_of(program))
    files[path.relative_path()] = read_file(library);
}

std::string parameters_of(const std::string& module, const ModuleSet& set) {
  std::string own;
  if (module == "dummy") own = "numdummies=0";
  if (module == "kunit") own = "enable=1";
  // In connected mode, each entry of this queue takes 64 KiB of every port.
  if (module == "ib_ipoib") own = "recv_queue_size=32";
  // Tests fail each allocation of a new device in turn, and most of those fill this queue.
  if (module == "ib_core" && set.kernel.has("FAILSLAB")) own = "recv_queue_size=64";
  return set.parameters.contains(module) ? own + set.parameters.at(module) : own;
}

std::string initramfs_for(const Machine& machine, const ModuleSet& set, const FabricPlan& fabric) {
  Files files;
  add_program(files, guest_helper("agent"), "init");
  for (const fs::path& program : fabric.programs)
    add_program(files, program, program.relative_path());
  Strings drivers = kBootModules;
  append(drivers, {machine.pci ? "virtio_pci" : "virtio_mmio", "virtio_console"});
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(drivers)) {
    const std::string name = fmt::format("{:02}-{}", files.size(), module_name(file));
    files[name + ".ko"] = read_module(file);
    files[name + ".parameters"] = parameters_of(module_name(file), set);
  }
  return make_cpio(files);
}

// The kernel would go on without it.
void require_accepted_arguments(const LogLines& log) {
  for (const LogLine& line : log) {
    if (line.text.starts_with("Booting kernel: ") ||
        line.text.starts_with("Malformed early option"))
      throw Error("it refuses an argument: {}", line.text);
  }
}

std::unique_ptr<Channel> boot_afresh(const Machine& machine, const BootImage& image,
                                     const ModuleSet& set, const FabricPlan& fabric) {
  auto channel = std::make_unique<Channel>(machine, image, fs::path());
  bool started = false;
  std::string refusal;
  const Outcome outcome = channel->watch(kLongestBoot, [&] {
    channel->follow_log(true);
    channel->answer();
    started = true;
    channel->wake();
    load_modules(*channel, set, common_modules(set.kernel));
    load_modules(*channel, set, fabric.modules);
    channel->call({protocol::AddLink{"lo"}});
    try {
      fabric.before_snapshot(*channel);
    } catch (const SubnetError& error) {
      refusal = error.what();
    }
    channel->follow_log(false);
    return 0;
  });
  if (started && !outcome.fault.empty()) throw GuestFailure(outcome);
  if (!refusal.empty()) throw Error("{}", refusal);
  Outcome failure = outcome;
  if (outcome.clean())
    failure = attempt([&] { require_accepted_arguments(channel->log().recent()); });
  if (failure.clean()) return channel;
  const char* state = failure.timed_out ? "the guest does not answer" : "the guest stopped";
  throw Error("could not boot {}: {}\n{}", set.kernel.name,
              failure.error.empty() ? state : trim(failure.error),
              indent(outcome.clean() ? "" : channel->log().tail(25), "  "));
}

// What of the user's is in a snapshot: the modules that a boot loads, and their parameters.
std::string users_part(const ModuleSet& set, const FabricPlan& fabric) {
  if (set.user_modules.empty() && set.parameters.empty()) return {};
  Strings wanted = common_modules(set.kernel);
  append(wanted, fabric.modules);
  std::string part;
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(wanted)) {
    const std::string name = module_name(file);
    if (contains(set.user_module_names(), name)) part += Hash().add_file(file).hex();
    if (set.parameters.contains(name)) part += name + set.parameters.at(name);
  }
  return part;
}

}  // namespace

void load_modules(Channel& channel, const ModuleSet& set, const Strings& wanted) {
  const std::string loaded = "\n" + channel.read("/proc/modules");
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(wanted)) {
    const std::string name = module_name(file);
    if (contains(loaded, "\n" + name + " ")) continue;
    channel.call({protocol::LoadModule{name, parameters_of(name, set)}, read_module(file)});
  }
}

std::unique_ptr<Channel> boot(Cache& cache, const Leg& leg, const ModuleSet& set,
                              const FabricPlan& fabric) {
  Machine machine = leg.machine;
  append(machine.arguments, set.arguments);
  machine.pci = machine.plain || needs_pci(set.kernel);
  machine.fuse = uses_fuse(set.kernel);
  const BootImage image{machine.plain ? set.kernel.packed_image() : set.kernel.image,
                        uses_acpi(set.kernel, machine.pci), initramfs_for(machine, set, fabric)};
  if (machine.accelerator == Accelerator::kEmulation && machine.debugger.empty())
    machine.accelerator = choose_accelerator(cache, image, machine.pci);
  // A kernel may read a disk as it boots, and QEMU cannot save every device.
  const auto has_image = [](const Disk& disk) { return !disk.image.empty(); };
  if (leg.cold || std::ranges::any_of(machine.disks, has_image) || !machine.qemu_arguments.empty())
    return boot_afresh(machine, image, set, fabric);

  Hash key;
  key.add(set.key).add(find_fabric(leg.fabric).name).add(fabric.key).add(image.initramfs);
  key.add(users_part(set, fabric)).add(join(machine.arguments, " "));
  key.add(fmt::format("{} {} {} {} {}", machine.memory_mib, machine.cpus, machine.writable.size(),
                      machine.fuse, static_cast<int>(machine.accelerator)));
  for (const Disk& disk : machine.disks) key.add(std::to_string(disk.mib));
  key.add_identity(find_program(architecture().qemu)).add_identity(install::executable());
  // The guest's clock runs by this machine's.
  key.add(read_file("/proc/sys/kernel/random/boot_id"));
  const fs::path name = "snapshots/" + key.hex();

  std::unique_ptr<Channel> channel;
  fs::path folder;
  try {
    folder = cache.entry(name, [&](const Cache::BuildDir& dir) {
      channel = boot_afresh(machine, image, set, fabric);
      channel->qemu().save(dir.folder / "state");
      cache.prune("snapshots", kKeptSnapshots);
    });
  } catch (const Error& error) {
    if (!channel || contains(error.what(), kQemuKilled)) throw;
    progress(trim("booting afresh, because no snapshot can be made; --cold does not try\n" +
                  indent(error.what(), "  ")));
    channel.reset();
    return boot_afresh(machine, image, set, fabric);
  }
  if (channel) {
    channel->wake();
    return channel;
  }

  const Outcome restoring = attempt([&] {
    channel = std::make_unique<Channel>(machine, image, folder / "state");
    channel->allow(kLongestRestore);
    channel->wake();
  });
  if (restoring.clean()) return channel;
  // The snapshot is to blame only if QEMU was not killed, and works without it.
  if (contains(restoring.error, kQemuKilled)) throw GuestFailure({.error = restoring.error});
  progress(
      trim("booting afresh, because the snapshot did not start\n" + indent(restoring.error, "  ")));
  channel.reset();
  channel = boot_afresh(machine, image, set, fabric);
  cache.discard(name);
  return channel;
}

}  // namespace rdmalab
