// SPDX-License-Identifier: GPL-2.0
#include <sys/random.h>

#include "base/codec.h"
#include "base/hash.h"
#include "base/install.h"
#include "base/kmod.h"
#include "kernel/architecture.h"
#include "lab/guest.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestBoot = 300s;
constexpr auto kLongestRestore = 30s;
constexpr size_t kKeptSnapshots = 40;

const Strings kCommonModules = {"9pnet_virtio",   "9p",        "overlay",  "configfs", "dummy",
                                "crc32c_generic", "ib_uverbs", "rdma_ucm", "ib_umad"};

using Files = std::map<std::string, std::string>;

void add_program(Files& files, const fs::path& program, const std::string& name) {
  files[name] = read_file(program);
  // As ldd: its libraries and its loader.
  const std::string needed = output_of(
      {{program}, {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_LIBRARY_PATH", ""}, {"LD_PRELOAD", ""}}});
  for (const std::string& line : lines(needed)) {
    if (contains(line, "not found")) {
      throw Error("{} lacks the library {}; \"make run\" installs it", program.string(),
                  words(line)[0]);
    }
    for (const std::string& word : words(line)) {
      if (word.starts_with('/')) files[word.substr(1)] = read_file(word);
    }
  }
}

std::string initramfs_for(const Machine& machine, const ModuleSet& set, const FabricPlan& fabric) {
  Files files;
  add_program(files, install::helper("agent"), "init");
  for (const fs::path& program : fabric.programs)
    add_program(files, program, program.relative_path());
  const Strings drivers = {"stale_int3", machine.plain ? "virtio_pci" : "virtio_mmio",
                           "virtio_console"};
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(drivers))
    files[fmt::format("{:02}-{}.ko", files.size(), module_name(file))] = read_module(file);
  return make_cpio(files);
}

std::string parameters_of(const std::string& module, const Kernel& kernel) {
  if (module == "dummy") return "numdummies=0";
  // In connected mode, each entry of this queue takes 64 KiB of every port.
  if (module == "ib_ipoib") return "recv_queue_size=32";
  // Tests fail each allocation of a new device in turn, and most of those fill this queue.
  if (module == "ib_core" && kernel.has("FAILSLAB")) return "recv_queue_size=64";
  return {};
}

void wake(Channel& channel) {
  std::string seed(32, '\0');
  checked(getrandom(seed.data(), seed.size(), 0), "getrandom");
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  channel.call({protocol::Wake{now.count()}, seed});
}

std::unique_ptr<Channel> boot_afresh(const Machine& machine, const BootImage& image,
                                     const ModuleSet& set, const FabricPlan& fabric) {
  auto channel = std::make_unique<Channel>(machine, image, fs::path());
  channel->allow(kLongestBoot);
  bool started = false;
  try {
    channel->answer();
    started = true;
    wake(*channel);
    load_modules(*channel, set, kCommonModules);
    load_modules(*channel, set, fabric.modules);
    channel->call({protocol::AddLink{"lo"}});
    fabric.before_snapshot(*channel);
    channel->sync();
  } catch (const std::runtime_error& error) {
    channel->drain_console();
    if (const auto fault = channel->console().take_fault(); fault && started)
      throw GuestFailure({.fault = *fault});
    throw Error("could not boot {}: {}\n{}", set.kernel.name, error.what(),
                indent(trim(channel->qemu().errors() + "\n" + channel->console().tail(25)), "  "));
  }
  if (const auto fault = channel->console().take_fault()) throw GuestFailure({.fault = *fault});
  return channel;
}

// Nothing if QEMU will not have the snapshot.
std::unique_ptr<Channel> restore(const Machine& machine, const BootImage& image,
                                 const fs::path& state) {
  try {
    auto channel = std::make_unique<Channel>(machine, image, state);
    channel->allow(kLongestRestore);
    wake(*channel);
    return channel;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

}  // namespace

void load_modules(Channel& channel, const ModuleSet& set, const Strings& wanted) {
  const std::string loaded = "\n" + channel.read("/proc/modules");
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(wanted)) {
    const std::string name = module_name(file);
    // A file that is named must be the one that runs: the kernel says so if it cannot be.
    if (contains(loaded, "\n" + name + " ") && !contains(wanted, file.native())) continue;
    channel.call({protocol::LoadModule{name, parameters_of(name, set.kernel)}, read_module(file)});
  }
}

std::unique_ptr<Channel> boot(Cache& cache, const Leg& leg, const ModuleSet& set,
                              const FabricPlan& fabric) {
  Machine machine = leg.machine;
  const BootImage image{machine.plain ? set.kernel.packed_image() : set.kernel.image,
                        set.kernel.has("ACPI"), initramfs_for(machine, set, fabric)};
  if (machine.accelerator == Accelerator::kEmulation && machine.debugger.empty())
    machine.accelerator = choose_accelerator(cache, image);
  if (leg.cold) return boot_afresh(machine, image, set, fabric);

  Hash key;
  key.add(set.key).add(find_fabric(leg.fabric).name).add(fabric.key).add(image.initramfs);
  key.add(fmt::format("{} {} {}", machine.memory_mib, machine.writable.size(),
                      static_cast<int>(machine.accelerator)));
  key.add_identity(find_program(architecture().qemu)).add_identity(install::executable());
  // The guest's clock runs by this machine's.
  key.add(read_file("/proc/sys/kernel/random/boot_id"));
  const fs::path name = "snapshots/" + key.hex();

  std::unique_ptr<Channel> channel;
  const fs::path folder = cache.entry(name, [&](const Cache::BuildDir& dir) {
    channel = boot_afresh(machine, image, set, fabric);
    channel->qemu().save(dir.folder / "state");
    wake(*channel);
    cache.prune("snapshots", kKeptSnapshots);
  });
  if (!channel) channel = restore(machine, image, folder / "state");
  if (channel) return channel;
  cache.discard(name);
  return boot_afresh(machine, image, set, fabric);
}

}  // namespace rdmalab
