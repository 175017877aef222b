// SPDX-License-Identifier: GPL-2.0
#include "lab/boot.h"

#include "base/codec.h"
#include "base/hash.h"
#include "base/install.h"
#include "base/kmod.h"
#include "lab/leaks.h"
#include "lab/trial.h"
#include "vm/accelerator.h"
#include "vm/programs.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestBoot = 300s;
constexpr auto kLongestRestore = 30s;
constexpr size_t kKeptSnapshots = 60;

using Files = std::map<std::string, std::string>;

bool needs_pci(const Kernel& kernel) {
  if (kernel.has("VIRTIO_MMIO") &&
      (kernel.has(kernel.arch->firmware) || kernel.has("VIRTIO_MMIO_CMDLINE_DEVICES")))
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

void add_program(Files& files, const Architecture& arch, const fs::path& program,
                 const std::string& name) {
  files[name] = read_file(program);
  for (const auto& [path, library] : libraries_of(arch, program))
    files[path.relative_path()] = read_file(library);
}

BootImage image_for(const Boot& boot) {
  const Kernel& kernel = boot.set.kernel;
  const bool plain = boot.leg.machine.plain, pci = plain || needs_pci(kernel);
  Files files;
  add_program(files, *kernel.arch, guest_helper(*kernel.arch, "agent"), "init");
  for (const fs::path& program : boot.fabric.programs)
    add_program(files, *kernel.arch, program, program.relative_path());
  Strings drivers = kBootModules;
  append(drivers, {pci ? "virtio_pci" : "virtio_mmio", "virtio_console"});
  for (const fs::path& file : ModuleIndex(boot.set.tree()).load_order(drivers)) {
    const std::string name = fmt::format("{:02}-{}", files.size(), module_name(file));
    files[name + ".ko"] = read_module(file);
    files[name + ".parameters"] = boot.parameters_of(module_name(file));
  }
  return {*kernel.arch, sharing_for(kernel),    plain ? kernel.packed_image() : kernel.image,
          pci,          uses_acpi(kernel, pci), make_cpio(files)};
}

// The kernel would go on without it.
void require_accepted_arguments(const LogLines& log) {
  for (const LogLine& line : log) {
    if (line.text.starts_with("Booting kernel: ") ||
        line.text.starts_with("Malformed early option"))
      throw Error("it refuses an argument: {}", line.text);
  }
}

// A part of a boot, after which the guest is saved. An edited module is loaded into the guest of
// the stage before its own, which has never had the old one, and so is as a cold boot would have
// it.
struct Stage {
  Strings modules;
  std::string key = {};  // of the snapshot
  bool is_worth_saving = true;
};

class Stages {
 public:
  explicit Stages(const Boot& boot) : boot_(boot) {
    append(machine_.arguments, boot.parameters.built_in);
    // Before the user's, which then override them.
    const Strings& own = boot.fabric.kernel_arguments;
    machine_.arguments.insert(machine_.arguments.begin(), own.begin(), own.end());
    if (boot.is_poisoned()) machine_.arguments.emplace_back("slub_debug=FZP");
    if (boot.leg.build.hooked) add_disturber();
    if (machine_.accelerator == Accelerator::kEmulation && machine_.debugger.empty())
      machine_.accelerator = choose_accelerator(boot.cache, image_);
    append(stages_[0].modules, words("overlay configfs dummy crc32c_generic"));
    if (boot.watches_leaks()) stages_[0].modules.emplace_back(kLeakWatch);
    append(stages_[2].modules, boot.fabric.modules);
    // A kernel may read a disk as it boots, and QEMU cannot save every device.
    const auto has_image = [](const Disk& disk) { return !disk.image.empty(); };
    if (!boot.leg.cold && std::ranges::none_of(machine_.disks, has_image) &&
        machine_.qemu_arguments.empty())
      name_snapshots();
  }

  std::unique_ptr<Channel> last() { return reach(stages_.size() - 1); }

 private:
  void add_disturber() {
    if (!modules_in(boot_.set.lab_modules()).contains(kDisturber))
      throw Error(
          "a disturbance needs kprobes and no CFI, which {} does not have; --debug compiles it so",
          boot_.set.kernel.name);
    stages_[0].modules.emplace_back(kDisturber);
    // It calls functions at the addresses of their probes.
    machine_.arguments.emplace_back("ibt=off");
  }

  void name_snapshots() {
    const ModuleSet& set = boot_.set;
    Hash key = Hash().add(set.kernel.key).add(image_.initramfs).add_all(machine_.arguments);
    key.add(fmt::format("{} {} {} {} {} {}", machine_.memory_mib, machine_.cpus,
                        machine_.writable.size(), machine_.link ? machine_.link->rank + 1 : 0,
                        image_.sharing.type, static_cast<int>(machine_.accelerator)));
    for (const Disk& disk : machine_.disks) key.add(std::to_string(disk.mib));
    key.add_identity(find_program(image_.arch.qemu)).add_identity(install::kRunningFile);
    // The guest's clock runs by this machine's.
    key.add(read_file("/proc/sys/kernel/random/boot_id"));
    const Strings edited = boot_.leg.once && set.is_new ? set.changed_modules() : Strings();
    const ModuleIndex index(set.tree());
    bool is_worth_saving = true;
    for (Stage& stage : stages_) {
      for (const fs::path& file : index.load_order(stage.modules)) {
        key.add_file(file).add(boot_.parameters_of(module_name(file)));
        is_worth_saving = is_worth_saving && !contains(edited, module_name(file));
      }
      if (&stage == &stages_.back())
        key.add(find_fabric(boot_.leg.fabric).name).add(boot_.fabric.key);
      stage.key = "snapshots/" + key.add("end").hex();
      stage.is_worth_saving = is_worth_saving;
    }
  }

  void do_stage(Channel& channel, size_t number) const {
    bool started = number > 0;
    std::string refusal;
    const Outcome outcome = channel.watch(kLongestBoot, [&] {
      channel.follow_log(true);
      if (number == 0) {
        channel.answer();
        started = true;
        channel.wake();
        channel.call({protocol::AddLink{"lo"}});
      }
      boot_.load(channel, stages_.at(number).modules);
      try {
        if (number + 1 == stages_.size()) boot_.fabric.before_snapshot(channel);
      } catch (const SubnetError& error) {
        refusal = error.what();
      }
      channel.follow_log(false);
      return 0;
    });
    if (started && !outcome.fault.empty()) throw GuestFailure(outcome);
    if (!refusal.empty()) throw Error("{}", refusal);
    Outcome failure = outcome;
    if (outcome.clean())
      failure = attempt([&] { require_accepted_arguments(channel.log().recent()); });
    if (failure.clean()) return;
    const char* state = failure.timed_out ? "the guest does not answer" : "the guest stopped";
    throw Error("could not boot {}: {}\n{}", boot_.set.kernel.name,
                failure.error.empty() ? state : trim(failure.error),
                indent(outcome.clean() ? "" : channel.log().tail(25), "  "));
  }

  // From the stage before.
  std::unique_ptr<Channel> advance_to(size_t number) {
    auto channel =
        number > 0 ? reach(number - 1) : std::make_unique<Channel>(machine_, image_, fs::path());
    do_stage(*channel, number);
    return channel;
  }

  std::unique_ptr<Channel> boot_afresh(size_t number, const std::string& why,
                                       const std::string& cause) {
    progress(trim(fmt::format("booting afresh, because {}\n{}", why, indent(cause, "  "))));
    for (Stage& stage : stages_) stage.key.clear();
    return advance_to(number);
  }

  std::unique_ptr<Channel> reach(size_t number) {
    const Stage stage = stages_.at(number);
    Cache& cache = boot_.cache;
    if (stage.key.empty() || (!stage.is_worth_saving && cache.find(stage.key).empty()))
      return advance_to(number);
    std::unique_ptr<Channel> channel;
    fs::path folder;
    try {
      folder = cache.entry(stage.key, [&](const Cache::BuildDir& dir) {
        channel = advance_to(number);
        channel->qemu().save(dir.folder / "state");
        cache.prune("snapshots", kKeptSnapshots);
      });
    } catch (const Error& error) {
      if (!channel || contains(error.what(), kQemuKilled)) throw;
      channel.reset();
      return boot_afresh(number, "no snapshot can be made; --cold does not try", error.what());
    }
    const Outcome restoring = attempt([&] {
      if (!channel) channel = std::make_unique<Channel>(machine_, image_, folder / "state");
      channel->allow(kLongestRestore);
      channel->wake();
    });
    if (restoring.clean()) return channel;
    // The snapshot is to blame only if QEMU was not killed, and works without it.
    if (contains(restoring.error, kQemuKilled)) throw GuestFailure({.error = restoring.error});
    channel.reset();
    channel = boot_afresh(number, "the snapshot did not start", restoring.error);
    cache.discard(stage.key);
    return channel;
  }

  const Boot& boot_;
  Machine machine_ = boot_.leg.machine;
  const BootImage image_ = image_for(boot_);
  std::array<Stage, 3> stages_ = {{{image_.sharing.modules},
                                   {words("ib_uverbs rdma_ucm ib_umad")},
                                   {find_fabric(boot_.leg.fabric).modules}}};
};

}  // namespace

std::unique_ptr<Channel> Boot::start() const {
  return Stages(*this).last();
}

void Boot::load(Channel& channel, const Strings& wanted) const {
  const std::string loaded = "\n" + channel.read("/proc/modules");
  for (const fs::path& file : ModuleIndex(set.tree()).load_order(wanted)) {
    const std::string name = module_name(file);
    if (contains(loaded, "\n" + name + " ")) continue;
    channel.call({protocol::LoadModule{name, parameters_of(name)}, read_module(file)});
  }
}

bool Boot::is_poisoned() const {
  const std::string given = join(leg.machine.arguments, " ");
  return leg.poisoned && set.kernel.has("SLUB_DEBUG") && !set.kernel.has("KASAN") &&
         !contains(given, "slub_debug") && !contains(given, "slab_debug");
}

std::string Boot::parameters_of(const std::string& module) const {
  std::string own;
  if (module == "dummy") own = "numdummies=0";
  if (module == "kunit") own = "enable=1";
  // In connected mode, each entry of this queue takes 64 KiB of every port.
  if (module == "ib_ipoib") own = "recv_queue_size=32";
  // By default the driver makes thousands of memory keys ahead, each with a command.
  if (module == "mlx5_core") own = "prof_sel=0";
  // Tests fail each allocation of a new device in turn, and most of those fill this queue.
  if (module == "ib_core" && set.kernel.has("FAILSLAB")) own = "recv_queue_size=64";
  return parameters.of_modules.contains(module) ? own + parameters.of_modules.at(module) : own;
}

}  // namespace rdmalab
