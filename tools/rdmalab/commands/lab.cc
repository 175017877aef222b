// SPDX-License-Identifier: GPL-2.0
#include "commands/lab.h"

#include <set>

#include "kernel/running.h"
#include "modules/series.h"
#include "modules/user_module.h"
#include "util/error.h"

extern "C" {
#include "rdmasim/shape.h"
}

namespace rdmalab {
namespace {

constexpr uint64_t kLeastMemory = 256;
constexpr uint64_t kMostMemory = 256 << 10;
// The machine has eight virtio slots.
constexpr size_t kMostWritable = 4;
constexpr size_t kLongestShape = 4000;

std::vector<fs::path> writable_folders(const Strings& names) {
  std::set<fs::path> folders;
  for (const std::string& name : names) {
    std::error_code ignored;
    if (!fs::is_directory(name, ignored))
      throw Error("--rw {}: no such folder; make it first", name);
    if (access(name.c_str(), W_OK) != 0) throw Error("--rw {}: you cannot write to it", name);
    if (fs::canonical(name) == "/")
      throw Error("--rw /: name a folder for the results, not the root");
    folders.insert(fs::canonical(name));
  }
  if (folders.size() > kMostWritable) throw Error("--rw: the limit is {} folders", kMostWritable);
  return {folders.begin(), folders.end()};
}

bool describes_subnet(const Options& options) {
  return !(options.topology + options.opensm_config + options.qos_policy).empty();
}

std::string fabric_of(const Options& options) {
  if (!options.fabric.empty()) find_fabric(options.fabric);
  if (!describes_subnet(options)) return options.fabric;
  if (!options.fabric.empty() && options.fabric != kInfiniband)
    throw Error("--topology, --opensm-config and --qos-policy go with --fabric {}", kInfiniband);
  return kInfiniband;
}

void choose_subnet(const Options& options, GuestOptions& guest) {
  guest.subnet = read_subnet(options.topology, options.opensm_config, options.qos_policy);
  const uint64_t least = guest.subnet.least_memory_mib();
  if (guest.memory_mib < least && !options.memory.empty())
    throw Error("--memory {}: this topology needs {}M", options.memory, least);
  guest.memory_mib = std::max(guest.memory_mib, least);
}

void check_omissions(const Strings& names, const fs::path& source) {
  for (const std::string& name : names) {
    if (state_of(find_patch(name), source).state != PatchState::kPresent) continue;
    throw Error("--without {}: the source in {} has that change itself; revert it there", name,
                source.string());
  }
}

size_t guests_at_once() {
  const std::string text = environment("RDMALAB_GUESTS", "1");
  const int64_t count = parse_integer(text).value_or(0);
  if (count < 1)
    throw Error("RDMALAB_GUESTS={}: set it to how many guests run at once, or not at all", text);
  return static_cast<size_t>(count);
}

}  // namespace

uint64_t parse_memory(const std::string& text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = static_cast<uint64_t>(parse_integer(text.substr(0, digits)).value_or(0));
  const std::string unit = text.substr(digits);
  uint64_t mib = 0;
  if (contains(Strings{"", "M", "m", "MB", "MiB"}, unit)) mib = number;
  if (contains(Strings{"G", "g", "GB", "GiB"}, unit) && number <= kMostMemory) mib = number << 10;
  if (mib < kLeastMemory || mib > kMostMemory) {
    throw Error("--memory {}: give a whole number of M or G, from {}M to {}G", text, kLeastMemory,
                kMostMemory >> 10);
  }
  return mib;
}

void check_shapes(const Strings& shapes) {
  if (shapes.size() > RDMASIM_MAX_DEVICES)
    throw Error("--device: the limit is {} devices", RDMASIM_MAX_DEVICES);
  std::set<std::string> names;
  for (const std::string& text : shapes) {
    if (text.size() > kLongestShape)
      throw Error("--device: a shape has at most {} characters", kLongestShape);
    rdmasim_shape shape{};
    if (const char* problem = rdmasim_parse_shape(text.c_str(), &shape)) {
      throw Error("--device {}: {}", text, problem);
    }
    if (shape.name[0] != '\0' && !names.insert(shape.name).second) {
      throw Error("--device {}: another device has that name", text);
    }
  }
}

Lab::Lab(const Options& options) : options_(options), patches_(read_patches(options.patches)) {
  for (const std::string& kernel : options.kernels) check_kernel_name(kernel);
  if (!options.kernel_source.empty() && !contains(options.kernels, kRunningKernel)) {
    throw Error("--ksrc goes with -k running; for a tree of your own, use -k {}",
                options.kernel_source);
  }
  if (!options.base.empty() && !is_tree(options.kernel()))
    throw Error("--base goes with -k and the path of a git tree");
  for (const std::string& name : options.omit) find_patch(name);
  for (const std::string& kernel : options.kernels) {
    if (is_tree(kernel)) check_omissions(options.omit, kernel);
  }
  for (const std::string& folder : options.modules) check_user_module(folder);
  check_shapes(options.devices);
  options_.fabric = fabric_of(options);
  if (!chosen_fabric().empty()) guest_.fabric = chosen_fabric();
  if (!options.memory.empty()) guest_.memory_mib = parse_memory(options.memory);
  if (describes_subnet(options)) choose_subnet(options, guest_);
  guest_.writable = writable_folders(options.writable);
  guest_.cold = options.cold;
  guest_.guests_at_once = guests_at_once();
}

const Kernel& Lab::kernel(const std::string& name) {
  const std::string key = is_tree(name) ? fs::weakly_canonical(name).string() : name;
  if (!kernels_.contains(key)) kernels_[key] = obtain_kernel(cache_, name, options_.kernel_source);
  return kernels_[key];
}

ModuleSet Lab::module_set(const std::string& name, bool stock, const Strings& omit) {
  check_omissions(options_.omit, kernel(name).source);
  Strings left_out = omit;
  for (const std::string& patch : options_.omit) append(left_out, with_dependents(patch));
  return obtain_module_set(cache_, kernel(name),
                           {stock, options_.allow_abi_change, left_out, patches_});
}

Setup Lab::prepare(const std::string& name, bool stock, const Strings& omit) {
  find_program(kQemu);
  Setup setup{module_set(name, stock, omit), guest_};
  for (const std::string& folder : options_.modules) {
    for (const fs::path& file : build_user_module(cache_, setup.set, folder))
      setup.user_modules.push_back(file);
  }
  return setup;
}

std::unique_ptr<Guest> Lab::start(const Setup& setup) {
  auto guest = std::make_unique<Guest>(cache_, setup.set, setup.guest);
  if (options_.devices.empty() && setup.user_modules.empty()) return guest;
  guest->set_up(timeout(), [&] {
    for (const std::string& shape : options_.devices) guest->add_device(shape);
    guest->load(setup.user_modules);
  });
  return guest;
}

}  // namespace rdmalab
