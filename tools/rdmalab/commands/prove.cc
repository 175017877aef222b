// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"
#include "kernel/tree.h"
#include "modules/series.h"
#include "report/json.h"
#include "report/table.h"
#include "testing/parse.h"
#include "testing/runner.h"
#include "util/error.h"

namespace rdmalab::commands {
namespace {

struct Proof {
  Patch patch;
  Strings left_out = {};
  Strings witnesses = {};  // tests that pass with the patch and fail without it
  std::string remark = {};
  bool applicable = true;
};

class Prover {
 public:
  explicit Prover(const Options& options) : options_(options), lab_(lenient(options)) {
    if (!options.base.empty()) base_ = checkout_of(lab_.cache(), options.kernel(), options.base);
  }

  const Kernel& kernel() { return lab_.kernel(options_.kernel()); }

  Proof prove(const Patch& patch) {
    Proof proof{patch};
    const PatchState state = state_of(patch, kernel().source).state;
    if (state == PatchState::kNeedless)
      return {.patch = patch, .remark = "this kernel lacks the fault", .applicable = false};
    const bool in_tree = state == PatchState::kPresent;
    if (patch.is_shim && !in_tree &&
        state_of(find_patch(patch.needs[0]), kernel().source).state == PatchState::kPresent) {
      return {.patch = patch,
              .remark = "the tree has the filter itself, and needs no shim",
              .applicable = false};
    }
    if (in_tree && base_.empty())
      return {.patch = patch,
              .remark = "it is in the tree; name the revision before it with --base"};

    progress("proving " + patch.name);
    const TestResults with = run(lab_.prepare(options_.kernel(), false), patch);
    if (!in_tree) proof.left_out = with_dependents(patch.name);
    const TestResults without =
        run(in_tree ? lab_.prepare(base_, true)
                    : lab_.prepare(options_.kernel(), false, proof.left_out),
            patch);
    for (const TestResult& result : with) {
      const auto other = std::ranges::find(without, result.name, &TestResult::name);
      if (result.verdict == Verdict::kFailed)
        return {.patch = patch, .remark = result.name + " fails even with it"};
      if (result.verdict == Verdict::kPassed && other != without.end() &&
          other->verdict == Verdict::kFailed) {
        proof.witnesses.push_back(result.name);
      }
    }
    if (proof.witnesses.empty()) proof.remark = "no test notices it";
    return proof;
  }

 private:
  // Without the shim the CRCs change, which is the point of it.
  static Options lenient(Options options) {
    options.allow_abi_change = true;
    return options;
  }

  TestResults run(const Setup& setup, const Patch& patch) {
    return run_tests(lab_, {setup}, plan_tests({}, patch.test, ""));
  }

  Options options_;
  Lab lab_;
  std::string base_;
};

}  // namespace

int prove(const Options& options) {
  const std::vector<Patch> patches =
      options.features.empty() ? all_patches() : patches_for(options.features, true);
  Prover prover(options);

  std::vector<Strings> table = {{"patch", "", "fails without it, passes with it"}};
  Json list = Json::array();
  size_t unproven = 0;
  size_t proven = 0;
  for (const Patch& patch : patches) {
    const Proof proof = prover.prove(patch);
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

  const Kernel& kernel = prover.kernel();
  if (options.json) {
    fmt::print("{}", json_document({{"kernel", kernel.name},
                                    {"release", kernel.release},
                                    {"ok", unproven == 0},
                                    {"patches", list}}));
  } else {
    fmt::print("Linux {}\n\n{}\n{} of {} patches proven\n", kernel.release, format_table(table),
               proven, proven + unproven);
  }
  return unproven == 0 ? 0 : kExitFailed;
}

}  // namespace rdmalab::commands
