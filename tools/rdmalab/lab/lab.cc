// SPDX-License-Identifier: GPL-2.0
#include "lab/lab.h"

#include "base/install.h"
#include "kernel/architecture.h"
#include "modules/reach.h"
#include "vm/root.h"

namespace rdmalab {
namespace {

void check_omissions(const Strings& names, const fs::path& source) {
  for (const std::string& name : names) {
    if (state_of(find_patch(name), source).state != PatchState::kPresent) continue;
    throw Error("--without {}: the source in {} has that change itself; revert it there", name,
                source.string());
  }
}

Series series_of(const Leg& leg) {
  Series series = leg.series;
  for (const std::string& patch : leg.series.omit) append(series.omit, with_dependents(patch));
  return series;
}

}  // namespace

Lab::Lab(const std::vector<Leg>& legs, Strings packages) {
  if (const Strings given = users_toolchain(); !given.empty())
    progress("kernels and modules are compiled with " + join(given, " "));
  const bool boots = contains(packages, "guest");
  const Architecture& arch = architecture();
  if (boots) packages.push_back("guest:" + arch.debian);
  if (arch.is_foreign())
    append(packages, {"cross:" + arch.debian, boots ? "cross-programs:" + arch.debian : ""});
  for (const Leg& leg : legs) {
    append(packages, source_of(leg.kernel).check(cache_, leg.kernel));
    if (boots) append(packages, check_root(leg.root));
    if (is_tree(leg.kernel.name)) check_omissions(leg.series.omit, source_folder(leg.kernel.name));
    KernelName& name = names_.emplace(leg.kernel.identity(), leg.kernel).first->second;
    name.survey = [this, earlier = name.survey, series = series_of(leg)](const Kernel& kernel) {
      Strings objects = earlier(kernel);
      append(objects, reached_objects(cache_, kernel, series));
      return objects;
    };
  }
  install::require(packages);
}

const Kernel& Lab::kernel(const KernelName& name) {
  // A tree stays locked while we use it. All runs take their locks in one order, and before any
  // other, so that no two wait for each other.
  for (const auto& [identity, next] : names_) {
    if (kernels_.contains(identity)) continue;
    Kernel obtained = source_of(next).obtain(cache_, next);
    obtained.additions = next.additions;
    kernels_[identity] = std::move(obtained);
  }
  return kernels_.at(name.identity());
}

ModuleSet Lab::module_set(const Leg& leg) {
  check_omissions(leg.series.omit, kernel(leg.kernel).source);
  return obtain_module_set(cache_, kernel(leg.kernel), series_of(leg));
}

ModuleSet Lab::build(const Leg& leg) {
  ModuleSet set = module_set(leg);
  add_user_modules(cache_, set, leg.modules);
  add_parameters(set, leg.machine.arguments, leg.parameters);
  return set;
}

std::unique_ptr<Guest> Lab::start(const Leg& leg, const ModuleSet& set,
                                  std::chrono::seconds limit) {
  auto guest = std::make_unique<Guest>(cache_, leg, set);
  for (const Strings& command : leg.setup) guest->output_of(command, kLongestRequest);
  if (leg.devices.empty() && set.user_modules.empty()) return guest;
  status_of(guest->watch(limit, [&] {
    if (!leg.devices.empty()) guest->load({"rdmasim"});
    for (const std::string& device : leg.devices)
      guest->channel().write("/sys/devices/rdmasim/new_device", device);
    guest->load(set.user_module_names());
    return 0;
  }));
  return guest;
}

}  // namespace rdmalab
