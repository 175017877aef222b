// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

#include <set>

#include "kernel/debian.h"
#include "modules/module_sources.h"
#include "report/results.h"
#include "suite/gtest.h"
#include "suite/program.h"
#include "suite/workloads.h"
#include "vm/arguments.h"
#include "vm/root.h"

extern "C" {
#include "rdmasim/spec.h"
}

namespace rdmalab::cli {
namespace {

constexpr size_t kLongestSpec = 4000;

// Each once.
Strings module_folders(const Strings& names) {
  Strings folders;
  for (const std::string& name : names) {
    const Strings notes = module_sources(name).notes;
    if (std::ranges::any_of(folders,
                            [&](const auto& other) { return fs::equivalent(other, name); }))
      continue;
    folders.push_back(name);
    std::ranges::for_each(notes, progress);
  }
  return folders;
}

void check_devices(const Strings& specs) {
  if (specs.size() > RDMASIM_MAX_DEVICES)
    throw Error("--device: the limit is {} devices", RDMASIM_MAX_DEVICES);
  std::set<std::string> names;
  for (const std::string& text : specs) {
    if (text.size() > kLongestSpec)
      throw Error("--device: a description has at most {} characters", kLongestSpec);
    rdmasim_spec spec{};
    if (const char* problem = rdmasim_parse_spec(text.c_str(), &spec))
      throw Error("--device {}: {}", text, problem);
    if (spec.name[0] != '\0' && !names.insert(spec.name).second)
      throw Error("--device {}: another device has that name", text);
  }
}

}  // namespace

void add_arch_option(CLI::App& app, KernelName& kernel) {
  app.add_option_function<std::string>(
         "--arch", [&kernel](const std::string& name) { kernel.arch = &find_architecture(name); },
         "amd64 or arm64; by default the host's")
      ->type_name("ARCH");
}

void SetOptions::add_build_options(CLI::App& app) {
  option(app, "--ksrc", "DIR", given.kernel.source,
         "The source, for -k running or a folder of packages");
  app.add_flag("--allow-abi-change", given.allow_abi_change,
               "Go on if an exported symbol's CRC changes");
}

void SetOptions::add_kernel_options(CLI::App& app, bool several) {
  const Strings names = each(debian_kernels(), &DebianKernel::name);
  auto* kernel =
      option(app, "-k,--kernel", "K", kernels,
             fmt::format("{}, running, or a version, a tree or a folder of packages; by default {}",
                         join(names, ", "), names[0]));
  if (!several) kernel->expected(1)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_arch_option(app, given.kernel);
  add_build_options(app);
}

void SetOptions::add_set_options(CLI::App& app, bool several) {
  add_kernel_options(app, several);
  app.add_flag("--stock", given.series.stock, "Leave our patches out");
  app.add_flag("--debug", given.kernel.debug,
               "Compile that kernel with KASAN, lockdep and kmemleak");
  add_without_option(app);
  app.get_option("--stock")->excludes("--without");
  option(app, "--patch", "FILE", patch_files, "Apply your own diffs, mails or series last")
      ->allow_extra_args();
  option(app, "--revert", "FILE", revert_files, "Take patches out of the kernel's source")
      ->allow_extra_args();
  option(app, "--source", "DIR", edited_folder, "Lay your edited folders over the kernel's");
  app.add_flag("--allow-unbuilt", given.allow_unbuilt,
               "Go on if the configuration leaves out some changed files");
}

void SetOptions::add_without_option(CLI::App& app) {
  option(app, "--without", "PATCH", given.series.omit, "Leave one of our patches out");
}

std::vector<Build> SetOptions::builds(const std::string& usual) const {
  const std::string& source = given.kernel.source;
  const Strings names =
      !kernels.empty() ? kernels : Strings{usual.empty() ? debian_kernels()[0].name : usual};
  if (!source.empty() && !contains(names, kRunningKernel) &&
      std::ranges::none_of(names, kPackages.has))
    throw Error(
        "--ksrc goes with -k running or a folder of packages; for a tree of your own, use -k {}",
        source);
  std::ranges::for_each(given.series.omit, find_patch);
  Build build = given;
  if (!edited_folder.empty()) build.series.edited = read_edited_files(edited_folder);
  build.series.reverts = reversed(read_patches(revert_files));
  build.series.patches = read_patches(patch_files);
  std::vector<Build> all;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    build.kernel.name = name;
    source_of(build.kernel);
    if (seen.insert(build.kernel.identity()).second) all.push_back(build);
  }
  return all;
}

// A changed header would otherwise leave a driver of hardware as it is.
static void add_drivers(const Fabric& fabric, Build& build) {
  if (fabric.drivers.empty()) return;
  build.kernel.additions.fragments.insert(fabric.name);
  if (std::ranges::any_of(build.series.changed_paths(),
                          [](const auto& path) { return is_within(path, "include"); }))
    build.rebuilt.insert(fabric.drivers.back());
}

std::vector<Leg> SetOptions::legs(const Leg& base, const std::string& usual) const {
  std::vector<Leg> all;
  for (const Build& build : builds(usual)) {
    Leg& leg = all.emplace_back(base);
    leg.build = build;
    leg.build.modules = base.build.modules;
    leg.build.kernel.additions = base.build.kernel.additions;
    add_drivers(find_fabric(leg.fabric), leg.build);
    leg.poisoned = has_changes() || !leg.build.modules.empty() || is_tree(build.kernel.name);
    if (leg.root.empty()) leg.root = usual_root(leg.arch());
  }
  return all;
}

void take_back_to(const std::string& base, Leg& leg) {
  if (base.empty()) return;
  if (!is_tree(leg.build.kernel.name))
    throw Error("--base goes with -k and the path of a git tree");
  leg.build.series.reverts = reversed(patches_since(leg.build.kernel.name, base));
}

Coverages coverages_of(Lab& lab, const std::vector<Leg>& legs) {
  Coverages all;
  for (const Leg& leg : legs) {
    if (const auto coverage = lab.coverage(leg)) all.push_back(*coverage);
  }
  return all;
}

Outcome log_outcome(const Leg& leg) {
  return leg.machine.log.file ? attempt([&] { leg.machine.log.file->check(); }) : Outcome();
}

void GuestOptions::add_to(CLI::App& app) {
  option(app, "--fabric", "F", given.fabric, join(fabric_names(), " or "));
  option(app, "--module", "DIR", given.build.modules, "Build and load a Kbuild folder");
  option(app, "--param", "MODULE.NAME=VALUE", parameters, "Set a parameter of any module");
  option(app, "--append", "ARGS", arguments, "Add kernel arguments, or override the lab's");
  option(app, "--device", "PORTS", given.devices, "Add a simulated device, such as switchdev:512");
  option(app, "--package", "NAME", given.packages, "Give the guest a Debian package");
  machine.add_to(app);
  option(app, "--timeout", "S", timeout, "Seconds for a command or a test; 0 for no limit");
  // The last of them holds.
  app.add_flag_callback(
         "--teardown", [this] { teardown = true; },
         "Remove the devices and modules before the verdict")
      ->trigger_on_parse();
  app.add_flag_callback(
         "--no-teardown", [this] { teardown = false; }, "Give the verdict without that")
      ->trigger_on_parse();
  option(app, "--log", "FILE", log, "Save the kernel's whole log");
  option(app, "--lcov", "FILE", lcov, "Save the line coverage of the changed files");
  app.add_flag("--cold", given.cold, "Boot afresh, not from a snapshot");
  option(app, "--topology", "FILE", subnet.topology, "For InfiniBand: the output of ibnetdiscover");
  option(app, "--host", "NAME", subnet.hosts, "For InfiniBand: an adapter to make live");
  option(app, "--link-rate", "RATE", subnet.link_rate,
         "For InfiniBand: the fastest link's bit rate");
  option(app, "--opensm-config", "FILE", subnet.opensm_config, "For InfiniBand: OpenSM's options");
  option(app, "--qos-policy", "FILE", subnet.qos_policy, "For InfiniBand: OpenSM's QoS policy");
  option(app, "--partitions", "FILE", subnet.partitions, "For InfiniBand: OpenSM's partitions");
}

void GuestOptions::add_guests_option(CLI::App& app) {
  option(app, "--guests", "N", guests, "With 2, run in two guests joined by a link")
      ->check(CLI::Range(1, 2).description(""));
}

Leg GuestOptions::leg(bool usual_teardown) const {
  Leg leg = given;
  leg.teardown = teardown.value_or(usual_teardown);
  if (!log.empty()) leg.machine.log.file = std::make_shared<LogFile>(log);
  leg.build.modules = module_folders(leg.build.modules);
  for (const std::string& text : parameters) leg.parameters.push_back(parse_parameter(text));
  for (const std::string& text : arguments) append(leg.machine.arguments, split_arguments(text));
  check_arguments(leg.machine.arguments);
  check_devices(leg.devices);
  machine.apply_to(leg);
  const bool has_subnet = subnet.has_files() || subnet.link_rate;
  if (guests == 2) leg.peer.emplace();
  if ((find_fabric(leg.fabric).is_infiniband || has_subnet) && leg.peer)
    throw Error("--guests 2 joins guests by Ethernet; InfiniBand has two adapters in one guest");
  if (!has_subnet) return leg;

  if (leg.fabric.empty()) leg.fabric = kInfiniband.name;
  if (!find_fabric(leg.fabric).is_infiniband) {
    throw Error(
        "--topology, --host, --link-rate, --opensm-config, --qos-policy and --partitions go with "
        "--fabric {} or {}",
        kInfiniband.name, kMlx5.name);
  }
  leg.subnet = read_subnet(subnet);
  const uint64_t least = leg.subnet.least_memory_mib();
  if (leg.machine.memory_mib < least && !machine.memory.empty())
    throw Error("--memory {}: this topology needs {}M", machine.memory, least);
  leg.machine.memory_mib = std::max(leg.machine.memory_mib, least);
  return leg;
}

void GuestOptions::begin_lcov(bool has_changes) const {
  if (!lcov.empty() && !has_changes) throw Error("--lcov goes with --patch, --revert or --source");
  write_report(lcov, "", false);
}

Outcome GuestOptions::end_lcov(const Coverages& coverages) const {
  return attempt([&] { write_report(lcov, lcov_report(coverages)); });
}

void SuiteOptions::add_to(CLI::App& app) {
  option(app, "--suite", "S", suites,
         fmt::format("Run {}, or an executable or a folder of them", join(suite_names(), ", ")));
  option(app, "--program", "FILE", program, "Run your own GoogleTest program")
      ->check(CLI::ExistingFile.description(""));
  option(app, "--filter", "F", filter, "Which tests, as for --gtest_filter");
}

Suites SuiteOptions::make(Lab& lab, const std::vector<Leg>& legs, size_t guests) const {
  Suites all = outside_suites(suites, {lab, legs, filter, guests});
  if (program.empty()) return all;
  for (const Suite& suite : gtest_suites(lab, legs.at(0), program, filter))
    all.emplace_back(suite).option = "--program " + program;
  return all;
}

void show_program(Leg& leg, const std::string& program) {
  if (program == kWorkloadHelper) needing_helper(program)(leg);
  if (std::error_code ignored; contains(program, "/") && fs::is_regular_file(program, ignored))
    leg.visible.push_back(fs::canonical(program));
}

void write_report(const std::string& file, const std::string& text, bool last) {
  if (!file.empty() && (last || !fs::exists(file) || fs::is_regular_file(file)))
    write_file(file, text);
}

void void_junit(const std::string& file, const std::string& cause) {
  const Result run{
      .name = "Lab.Run", .verdict = Verdict::kError, .detail = cause, .kernel = "rdmalab"};
  write_report(file, junit_report({run}), false);
}

Results without_skips(Results results) {
  std::set<std::string> notes;
  std::erase_if(results, [&](const Result& result) {
    if (result.verdict == Verdict::kSkipped) notes.insert(result.name + ": " + result.detail);
    return result.verdict == Verdict::kSkipped;
  });
  for (const std::string& note : notes) progress("leaving out " + note);
  return results;
}

}  // namespace rdmalab::cli
