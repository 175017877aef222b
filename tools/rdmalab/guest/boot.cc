// SPDX-License-Identifier: GPL-2.0
#include "guest/boot.h"

#include <sys/random.h>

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
constexpr size_t kKeptSnapshots = 16;

const Strings kBootModules = {"virtio_mmio", "virtio_console"};
const Strings kCommonModules = {"9pnet_virtio",   "9p",        "overlay",  "configfs", "dummy",
                                "crc32c_generic", "ib_uverbs", "rdma_ucm", "ib_umad"};

std::string initramfs_for(const ModuleSet& set) {
  const fs::path agent = install::helper("agent");
  std::map<std::string, std::string> files = {{"init", read_file(agent)}};
  // As ldd: the agent's libraries and its loader.
  for (const std::string& word : words(output_of(
           {{agent},
            {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_LIBRARY_PATH", ""}, {"LD_PRELOAD", ""}}}))) {
    if (word.starts_with('/')) files[word.substr(1)] = read_file(word);
  }
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(kBootModules)) {
    files[fmt::format("{:02}-{}.ko", files.size(), module_name(file))] = read_module(file);
  }
  return make_initramfs(files);
}

std::string parameters_of(const std::string& module, const Kernel& kernel) {
  if (module == "dummy") return "numdummies=0";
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
    link->call(Type::kAddLink, {"lo", ""});
    link->call(Type::kAddLink,
               {kLink, "dummy", fmt::format("{}/24", kAddress), fmt::format("{}/64", kAddress6)});
    link->call(Type::kAddDevice, {plan.fabric.device, plan.fabric.driver, kLink});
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

std::unique_ptr<Link> boot(Cache& cache, const BootPlan& plan) {
  const std::string initramfs = initramfs_for(plan.set);
  if (plan.cold) return boot_afresh(plan, initramfs);

  Hash key;
  key.add(plan.set.key).add(plan.fabric.name).add(initramfs);
  key.add(fmt::format("{} {}", plan.machine.memory_mib, plan.machine.writable.size()));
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
