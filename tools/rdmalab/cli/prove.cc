// SPDX-License-Identifier: GPL-2.0
// For each of our patches, its tests on a leg without it and on one with it.

#include "cli/options.h"
#include "report/table.h"

namespace rdmalab::cli {
namespace {

struct Proof {
  std::string remark;
  bool applicable = true;
  Strings left_out = {};
  Strings witnesses = {};  // tests that pass with the patch and fail without it
};

Proof prove_patch(Lab& lab, const Leg& with, const std::string& base, const Patch& patch) {
  const fs::path& source = lab.kernel(with.kernel).source;
  const PatchState state = state_of(patch, source).state;
  if (state == PatchState::kNeedless) return {"this kernel lacks the fault", false};
  const bool in_tree = state == PatchState::kPresent;
  if (patch.is_shim && !in_tree &&
      state_of(find_patch(patch.needs[0]), source).state == PatchState::kPresent)
    return {"the tree has the filter itself, and needs no shim", false};
  if (in_tree && base.empty())
    return {"it is in the tree; name the revision before it with --base"};

  progress("proving " + patch.name);
  Experiment experiment{{in_tree ? stock_beside(with, base) : with, with},
                        gtest_suites({}, patch.test, "")};
  append(experiment.suites, kunit_suites(patch.test));
  Proof proof{"", true, in_tree ? Strings() : with_dependents(patch.name)};
  if (!in_tree) experiment.legs[0].series.omit = {patch.name};
  for (const auto& [name, device, before, after] :
       compare_legs(experiment, run_experiment(lab, experiment))) {
    if (after.empty()) continue;
    if (after[0].verdict == Verdict::kFailed) return {name + " fails even with it"};
    if (after[0].verdict == Verdict::kPassed && !before.empty() &&
        before[0].verdict == Verdict::kFailed)
      proof.witnesses.push_back(name);
  }
  if (proof.witnesses.empty()) proof.remark = "no test notices it";
  return proof;
}

struct Prove {
  SetOptions set;
  Strings features;
  std::string base;
  bool json = false;

  void add_to(CLI::App& app) {
    set.add_kernel_options(app);
    option(app, "--feature", "NAME", features, "A feature or an extra; by default all");
    option(app, "--base", "REV", base, "The revision of a kernel tree before its backport");
    json_flag(app, json);
  }

  int run() const {
    const std::vector<Patch> patches =
        features.empty() ? all_patches() : patches_for(features, true);
    Leg with = set.legs()[0];
    // Without the shim the CRCs change, which is the point of it.
    with.series.allow_abi_change = true;
    Lab lab({with, stock_beside(with, base)}, gtest_packages());

    std::vector<Strings> table = {{"patch", "", "fails without it, passes with it"}};
    Json list = Json::array();
    size_t unproven = 0;
    size_t proven = 0;
    for (const Patch& patch : patches) {
      const Proof proof = prove_patch(lab, with, base, patch);
      const size_t count = proof.witnesses.size();
      if (proof.applicable) ++(count > 0 ? proven : unproven);
      const char* verdict = !proof.applicable ? "not applied" : count > 0 ? "proven" : "UNPROVEN";
      table.push_back({patch.name, verdict,
                       count == 0 ? proof.remark
                                  : proof.witnesses[0] +
                                        (count > 1 ? fmt::format(" and {} more", count - 1) : "")});
      list.push_back({{"name", patch.name},
                      {"subject", patch.subject()},
                      {"proven", count > 0},
                      {"applicable", proof.applicable},
                      {"tests", proof.witnesses},
                      {"left_out", proof.left_out},
                      {"remark", proof.remark}});
    }

    const Kernel& kernel = lab.kernel(with.kernel);
    print(json,
          {{"kernel", kernel.name},
           {"release", kernel.release},
           {"ok", unproven == 0},
           {"patches", list}},
          fmt::format("Linux {}\n\n{}\n{} of {} patches proven\n", kernel.release,
                      format_table(table), proven, proven + unproven));
    return unproven == 0 ? 0 : kExitFailed;
  }
};

}  // namespace

const Subcommand kProve = {"prove", "Show for each patch a test that fails without it",
                           action_of<Prove>};

}  // namespace rdmalab::cli
