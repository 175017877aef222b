// SPDX-License-Identifier: GPL-2.0
#include "guest/boot.h"

#include <sys/random.h>

#include "guest/accelerator.h"
#include "guest/initramfs.h"
#include "kernel/image.h"
#include "modules/kmod.h"
#include "util/error.h"
#include "util/hash.h"
#include "util/install.h"

namespace rdmalab {
namespace {

using protocol::Type;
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

std::string initramfs_for(const BootPlan& plan) {
  Files files;
  add_program(files, install::helper("agent"), "init");
  if (plan.fabric.is_infiniband()) {
    add_program(files, plan.opensm, plan.opensm.relative_path());
  }
  const Strings drivers = {"stale_int3", plan.machine.plain ? "virtio_pci" : "virtio_mmio",
                           "virtio_console"};
  for (const fs::path& file : ModuleIndex(plan.set.tree()).load_order(drivers)) {
    files[fmt::format("{:02}-{}.ko", files.size(), module_name(file))] = read_module(file);
  }
  return make_initramfs(files);
}

std::string parameters_of(const std::string& module, const Kernel& kernel) {
  if (module == "dummy") return "numdummies=0";
  // In connected mode, each entry of this queue takes 64 KiB of every port.
  if (module == "ib_ipoib") return "recv_queue_size=32";
  // Tests fail each allocation of a new device in turn, and most of those fill this queue.
  if (module == "ib_core" && kernel.has("FAILSLAB")) return "recv_queue_size=64";
  return {};
}

void wake(Link& link) {
  std::string seed(32, '\0');
  checked(getrandom(seed.data(), seed.size(), 0), "getrandom");
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  link.call(Type::kWake, {std::to_string(now.count()), seed});
}

void set_up_network(Link& link, const BootPlan& plan) {
  link.call(Type::kAddLink, {"lo", "", ""});
  if (plan.fabric.is_infiniband()) {
    build_subnet(link, plan.subnet);
    if (!plan.subnet.manager_needs_host()) manage_subnet(link, plan.subnet, plan.opensm);
    return;
  }
  if (const std::optional<Plug>& plug = plan.machine.plug) {
    load_modules(link, plan.set, {"virtio_net"});
    link.call(Type::kRenameLink, {"eth0", kLink});
    link.call(Type::kAddLink, link_request(kLink, "", "", plug->rank));
  } else {
    link.call(Type::kAddLink, link_request(kLink, "dummy", "", 0));
  }
  link.call(Type::kAddDevice, {plan.fabric.device, plan.fabric.driver, kLink});
}

std::unique_ptr<Link> boot_afresh(const BootPlan& plan, const std::string& initramfs) {
  auto link = std::make_unique<Link>(plan.machine, initramfs, fs::path());
  link->allow(kLongestBoot);
  bool started = false;
  try {
    link->answer();
    started = true;
    wake(*link);
    load_modules(*link, plan.set, kCommonModules);
    load_modules(*link, plan.set, plan.fabric.modules);
    set_up_network(*link, plan);
    link->sync();
  } catch (const std::runtime_error& error) {
    link->drain_console();
    if (const auto fault = link->console().take_fault(); fault && started)
      throw GuestFailure({.fault = *fault});
    throw Error("could not boot {}: {}\n{}", plan.set.kernel.name, error.what(),
                indent(trim(link->qemu().errors() + "\n" + link->console().tail(25)), "  "));
  }
  if (const auto fault = link->console().take_fault()) throw GuestFailure({.fault = *fault});
  return link;
}

// Nothing if the snapshot is damaged, or QEMU will not have it.
std::unique_ptr<Link> restore(const BootPlan& plan, const std::string& initramfs,
                              const fs::path& folder) {
  try {
    if (Hash().add_file(folder / "state").hex() != read_file(folder / "digest")) return nullptr;
    auto link = std::make_unique<Link>(plan.machine, initramfs, folder / "state");
    link->allow(kLongestRestore);
    wake(*link);
    return link;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

}  // namespace

void load_modules(Link& link, const ModuleSet& set, const Strings& wanted) {
  const std::string loaded = "\n" + link.call(Type::kReadFile, {"/proc/modules"});
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(wanted)) {
    const std::string name = module_name(file);
    // A file that is named must be the one that runs: the kernel says so if it cannot be.
    if (contains(loaded, "\n" + name + " ") && !contains(wanted, file.native())) continue;
    link.call(Type::kLoadModule, {name, parameters_of(name, set.kernel), read_module(file)});
  }
}

std::string lacks_fabric(const ModuleSet& set, const std::string& fabric) {
  if (!find_fabric(fabric).is_infiniband()) return {};
  if (!set.kernel.has("INFINIBAND_IPOIB"))
    return "the InfiniBand fabric needs CONFIG_INFINIBAND_IPOIB";
  return fs::exists(set.lab_modules() / "rdmasim_ib.ko")
             ? ""
             : "the InfiniBand fabric needs the rxe of Linux 6.1 or later";
}

std::unique_ptr<Link> boot(Cache& cache, BootPlan plan) {
  const std::string initramfs = initramfs_for(plan);
  Machine& machine = plan.machine;
  if (machine.accelerator == Accelerator::kEmulation && machine.debugger.empty()) {
    machine.accelerator =
        choose_accelerator(cache, {machine.kernel, machine.acpi, machine.memory_mib}, initramfs);
  }
  if (plan.cold) return boot_afresh(plan, initramfs);

  Hash key;
  key.add(plan.set.key).add(plan.fabric.name).add(initramfs);
  key.add(plan.fabric.is_infiniband() ? plan.subnet.key() : "");
  key.add(fmt::format("{} {} {} {}", machine.memory_mib, machine.writable.size(),
                      machine.plug ? machine.plug->rank + 1 : 0,
                      static_cast<int>(machine.accelerator)));
  key.add_identity(find_program(kQemu)).add_identity(install::executable());
  // The guest's clock runs by this machine's TSC.
  key.add(read_file("/proc/sys/kernel/random/boot_id"));
  const fs::path name = "snapshots/" + key.hex();

  std::unique_ptr<Link> link;
  const fs::path folder = cache.entry(name, [&](const Cache::Workplace& place) {
    link = boot_afresh(plan, initramfs);
    link->qemu().save(place.folder / "state");
    write_file(place.folder / "digest", Hash().add_file(place.folder / "state").hex());
    wake(*link);
    cache.prune("snapshots", kKeptSnapshots);
  });
  if (!link) link = restore(plan, initramfs, folder);
  if (link) return link;
  cache.discard(name);
  return boot_afresh(plan, initramfs);
}

}  // namespace rdmalab
