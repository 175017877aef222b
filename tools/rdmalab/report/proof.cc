// SPDX-License-Identifier: GPL-2.0
#include "report/proof.h"

#include "base/codec.h"
#include "base/pattern.h"
#include "report/coverage.h"
#include "report/faults.h"
#include "report/search.h"
#include "report/table.h"

namespace rdmalab {
namespace {

constexpr size_t kExcerptLines = 10;
constexpr size_t kLongestLine = 200;

std::string how(const Result& run) {
  if (run.kernel_fault()) return "a kernel fault";
  if (run.outcome.timed_out) return "a time-out";
  return fmt::format("status {}", run.outcome.status);
}

// The kernel's report from its start, without times, registers and guessed frames.
Strings head_of_fault(const std::string& fault) {
  static const Pattern kTime(R"(^ *\[[ 0-9.]+\] )");
  static const Pattern kNoise(
      R"(^ *(\? |-+\[ |=====|</?(TASK|IRQ)>|Modules linked|Hardware name|Code:|CPU:|Tainted:|)"
      R"(#PF:|PGD |RSP:|(R[A-Z0-9]{2}|FS|CS|CR2|DR[03]|PKRU):  ?[0-9a-f]{4}[ 0-9a-f(]|$))");
  Strings text = lines(fault);
  for (std::string& line : text) {
    if (const Strings time = kTime.find(line); !time.empty()) line.erase(0, time[0].size());
  }
  if (const auto start = std::ranges::find_if(text, is_fault); start != text.end())
    text.erase(text.begin(), start);
  std::erase_if(text, [&](const std::string& line) { return kNoise.matches(line); });
  return text;
}

// The head of a fault or of the blocked tasks, or else the end of the output.
std::string excerpt(const Result& run) {
  Strings text = run.kernel_fault() ? head_of_fault(run.outcome.fault) : lines(run.detail);
  std::erase_if(text,
                [](const auto& line) { return line.empty() || line.starts_with("timed out; "); });
  if (text.size() > kExcerptLines && run.outcome.clean())
    text.erase(text.begin(), text.end() - kExcerptLines);
  if (text.size() > kExcerptLines) text.resize(kExcerptLines);
  for (std::string& line : text) line = line.substr(0, kLongestLine);
  return join(text, "\n");
}

std::string step_text(const std::string& label, const Tally& step, bool with_excerpt) {
  if (step.runs == 0) return fmt::format("{}: did not run\n", label);
  if (!step.failure) return fmt::format("{}: passed {} of {}\n", label, step.runs, step.runs);
  return fmt::format("{}: failed {} of {}, with {}\n{}", label, step.failures, step.runs,
                     how(*step.failure), with_excerpt ? indent(excerpt(*step.failure), "  ") : "");
}

std::string test_text(const KernelProof& proof, const TestProof& test) {
  std::string text = step_text("before", test.steps.front(), true);
  for (size_t i = 1; i + 1 < test.steps.size(); ++i)
    text += step_text(fmt::format("after patch {}", i), test.steps[i], false);
  text += step_text("after", test.steps.back(), true);
  if (test.needs_chance()) {
    text += fmt::format("Fisher's one-sided test gives p = {:.2g}.\n",
                        chance_of(test.steps.front(), test.steps.back()));
  }
  if (test.turn > 0 && proof.patches.size() > 1) {
    text += fmt::format("The verdict turns at patch {}, \"{}\".\n", test.turn,
                        proof.patches[test.turn - 1].title());
  }
  return text + indent(test.remark, "");
}

std::string kernel_text(const KernelProof& proof) {
  if (!proof.error.empty()) return proof.error;
  if (proof.search) {
    return (proof.finding() == Finding::kNotReproduced
                ? fruitless_text(*proof.search)
                : test_text(proof, proof.tests.at(0)) + witness_text(*proof.search)) +
           other_faults_text(*proof.search) + coverage_text(coverages_of({proof}));
  }
  std::string text;
  size_t passing = 0;
  for (const TestProof& test : proof.tests) {
    if (proof.tests.size() == 1) {
      text = test_text(proof, test);
    } else if (test.finding == Finding::kNotReproduced) {
      ++passing;
    } else {
      text += fmt::format("{}: {}\n{}", test.name, name_of(test.finding),
                          indent(test_text(proof, test), "  "));
    }
  }
  if (passing > 0) text += fmt::format("tests that pass on both sides: {}\n", passing);
  return text + indent(join(proof.skipped, "\n"), "skipped ") +
         coverage_text(coverages_of({proof}));
}

std::string patches_text(const UserPatches& patches) {
  std::string text;
  for (size_t i = 0; i < patches.size(); ++i) {
    text += fmt::format("Patch{}: {}\n  patch id {}\n",
                        patches.size() > 1 ? fmt::format(" {}", i + 1) : "", patches[i].title(),
                        patches[i].id());
  }
  return text;
}

Json step_json(const Tally& step) {
  Json json = {{"runs", step.runs}, {"failures", step.failures}, {"failure", nullptr}};
  if (const auto& run = step.failure) {
    json["failure"] = {{"how", how(*run)},
                       {"status", run->outcome.status},
                       {"timed_out", run->outcome.timed_out},
                       {"detail", run->detail}};
    json["failure"].update(fault_json(run->outcome));
  }
  return json;
}

Json finding_json(const std::optional<Finding>& finding) {
  return finding ? Json(name_of(*finding)) : Json();
}

Json test_json(const KernelProof& proof, const TestProof& test) {
  Json steps = Json::array();
  for (const Tally& step : test.steps) steps.push_back(step_json(step));
  const bool turns = test.turn > 0 && !proof.patches.empty();
  return {
      {"name", test.name},
      {"outcome", name_of(test.finding)},
      {"before", steps.front()},
      {"after", steps.back()},
      {"steps", steps},
      {"turns_at", turns ? Json(test.turn) : Json()},
      {"p", test.needs_chance() ? Json(chance_of(test.steps.front(), test.steps.back())) : Json()},
      {"remark", test.remark}};
}

Strings witnesses_of(const PatchProof& one) {
  Strings names;
  for (const TestProof& test : one.is_proven() ? one.proof->tests : std::vector<TestProof>()) {
    if (test.finding == Finding::kProven) names.push_back(test.name);
  }
  return names;
}

}  // namespace

Coverages coverages_of(const Proofs& proofs) {
  Coverages all;
  for (const KernelProof& proof : proofs) {
    if (proof.coverage) all.push_back(*proof.coverage);
  }
  return all;
}

std::string proof_text(const Proofs& proofs) {
  std::string text, patches;
  for (const KernelProof& proof : proofs) {
    if (const std::string own = patches_text(proof.patches); own != patches)
      text += (patches = own) + "\n";
    const Kernel& kernel = proof.kernel;
    const auto finding = proof.finding();
    std::string title = kernel.release.empty() ? kernel.name : kernel.release;
    if (!kernel.release.empty() && !title.starts_with(kernel.version()))
      title += " (" + kernel.version() + ")";
    text += fmt::format("Linux {}: {}\n{}\n", title, finding ? name_of(*finding) : "no outcome",
                        indent(kernel_text(proof), "  "));
  }
  const auto finding = finding_of(proofs);
  return printable(text) + fmt::format("Outcome: {}\n", finding ? name_of(*finding) : "none");
}

Json proof_json(const Proofs& proofs) {
  Json kernels = Json::array();
  for (const KernelProof& proof : proofs) {
    Json patches = Json::array(), tests = Json::array();
    for (const UserPatch& patch : proof.patches)
      patches.push_back(
          {{"name", patch.name}, {"subject", patch.subject}, {"patch_id", patch.id()}});
    for (const TestProof& test : proof.tests) tests.push_back(test_json(proof, test));
    kernels.push_back({{"kernel", proof.kernel.name},
                       {"release", proof.kernel.release},
                       {"outcome", finding_json(proof.finding())},
                       {"error", proof.error},
                       {"patches", patches},
                       {"tests", tests},
                       {"skipped", proof.skipped}});
    kernels.back().update(coverage_json(coverages_of({proof})));
    kernels.back().update(search_json(proof.search));
  }
  return {{"outcome", finding_json(finding_of(proofs))},
          {"ok", finding_of(proofs) == Finding::kProven},
          {"kernels", kernels}};
}

Results proof_results(const Proofs& proofs) {
  Results results;
  for (const KernelProof& proof : proofs) {
    const auto finding = proof.finding();
    results.push_back(
        {.name = "Proof.Outcome",
         .verdict = !finding                      ? Verdict::kError
                    : finding == Finding::kProven ? Verdict::kPassed
                                                  : Verdict::kFailed,
         .detail = (finding ? name_of(*finding) + std::string("\n") : "") + kernel_text(proof),
         .kernel = proof.kernel.name});
    if (proof.tests.size() == 1) continue;
    for (const TestProof& test : proof.tests) {
      results.push_back(
          {.name = test.name,
           .verdict = test.finding < Finding::kProven    ? Verdict::kFailed
                      : test.finding == Finding::kProven ? Verdict::kPassed
                                                         : Verdict::kSkipped,
           .detail = fmt::format("{}\n{}", name_of(test.finding), test_text(proof, test)),
           .kernel = proof.kernel.name});
    }
  }
  return results;
}

std::string series_proof_text(const Kernel& kernel, const std::vector<PatchProof>& proofs) {
  std::vector<Strings> table = {{"patch", "", "fails without it, passes with it"}};
  for (const PatchProof& one : proofs) {
    const Strings tests = witnesses_of(one);
    const std::string more = tests.size() > 1 ? fmt::format(" and {} more", tests.size() - 1) : "";
    table.push_back({one.patch.name,
                     !one.applicable   ? "not applied"
                     : one.is_proven() ? "proven"
                                       : "UNPROVEN",
                     tests.empty() ? one.remark : tests[0] + more});
  }
  return fmt::format("Linux {}\n\n{}\n{} of {} patches proven\n", kernel.release,
                     format_table(table), std::ranges::count_if(proofs, &PatchProof::is_proven),
                     std::ranges::count_if(proofs, &PatchProof::applicable));
}

Json series_proof_json(const Kernel& kernel, const std::vector<PatchProof>& proofs) {
  Json list = Json::array();
  for (const PatchProof& one : proofs) {
    list.push_back({{"name", one.patch.name},
                    {"subject", one.patch.subject()},
                    {"proven", one.is_proven()},
                    {"outcome", one.proof ? finding_json(one.proof->finding()) : Json()},
                    {"applicable", one.applicable},
                    {"tests", witnesses_of(one)},
                    {"left_out", one.left_out},
                    {"remark", one.remark}});
  }
  return {{"kernel", kernel.name},
          {"release", kernel.release},
          {"ok", std::ranges::all_of(proofs, &PatchProof::is_settled)},
          {"patches", list}};
}

}  // namespace rdmalab
