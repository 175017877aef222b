// SPDX-License-Identifier: GPL-2.0
#include "experiment/baseline.h"

#include "base/codec.h"
#include "base/json.h"
#include "experiment/tally.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestBaseline = 256 << 20;

Tally tally_of(const std::optional<Result>& result) {
  Tally tally;
  if (result) tally.add(*result);
  return tally;
}

void classify(Change change, Changes& changes) {
  const Tally before = tally_of(change.then);
  const Tally after = change.missing ? Tally{.missing = true} : tally_of(change.now);
  change.new_fault = new_fault(before, after);
  if (change.then) ++changes.compared;
  if (!why_worse(before, after).empty()) return changes.worse.push_back(change);
  const bool loses_its_fault = after.runs > 0 && after.titles.empty() && !before.titles.empty();
  if (change.then && (loses_its_fault || (after.always_passes() && !before.always_passes())))
    changes.better.push_back(change);
}

}  // namespace

Results read_baseline(const fs::path& file) {
  const std::string text = as_plain_text(read_input(file, kLargestBaseline));
  const auto refuse = [&](const std::string& cause) {
    return Error("--baseline {}: {}", file.string(), cause);
  };
  if (trim(text).empty())
    throw refuse("it is empty; a shell empties the file that it sends the output to");
  Results results;
  try {
    const Json report = Json::parse(text);
    if (report.at("format") != kJsonFormat)
      throw refuse(fmt::format("its format is {}, and this rdmalab reads {}",
                               report["format"].dump(), kJsonFormat));
    for (const Json& test : report.at("tests")) {
      const std::string word = test.at("verdict");
      const auto* verdict = std::ranges::find(kVerdictNames, word);
      if (verdict == kVerdictNames.end())
        throw refuse("it has the unknown verdict " + printable(word));
      // A report of 0.1.0 has no titles.
      const Strings titles = test.value("fault_titles", Strings{""});
      results.push_back(
          {.name = test.at("name"),
           .verdict = static_cast<Verdict>(verdict - kVerdictNames.begin()),
           .outcome = kernel_fault(test.value("kernel_fault", false) ? "a fault" : "", titles),
           .program = test.value("program", ""),
           .kernel = test.at("kernel")});
    }
  } catch (const Json::parse_error& error) {
    throw refuse(
        fmt::format("it is not JSON at byte {}; save the standard output of \"test --json\" alone",
                    error.byte));
  } catch (const Json::exception&) {
    throw refuse("it is not a report of \"test --json\"");
  }
  return results;
}

Changes compare_with_baseline(const Results& baseline, const Results& results,
                              const std::function<bool(const Result&)>& is_asked) {
  using Tests = std::map<std::string, Result>;
  std::map<std::string, Tests> kernels, left, programs;
  for (const Result& result : baseline) kernels[result.kernel][result.name] = result;
  Changes changes;
  for (const Result& now : results) {
    if (!left.contains(now.kernel)) {
      const auto own = kernels.size() == 1 ? kernels.begin() : kernels.find(now.kernel);
      left[now.kernel] = own != kernels.end() ? own->second : Tests();
    }
    const auto found = left[now.kernel].extract(now.name);
    classify({now, found ? std::optional(found.mapped()) : std::nullopt}, changes);
    if (!now.program.empty() && now.verdict != Verdict::kError)
      programs[now.kernel][now.program] = now;
  }
  for (auto& [kernel, tests] : left) {
    for (auto& [name, then] : tests) {
      for (const auto& [program, ran] : programs[kernel]) {
        if (then.program.empty() && name.starts_with(program + ".")) then.program = program;
      }
      const auto ran = programs[kernel].find(then.program);
      if (ran == programs[kernel].end() || then.verdict != Verdict::kPassed || !is_asked(then)) {
        ++changes.not_run;
        continue;
      }
      classify({{.name = name, .suite = ran->second.suite, .kernel = kernel}, then, true}, changes);
    }
  }
  return changes;
}

std::set<size_t> Changes::suites_to_repeat() const {
  std::set<size_t> suites;
  for (const auto* list : {&worse, &better}) {
    for (const Change& change : *list) {
      if (change.new_fault.empty()) suites.insert(change.now.suite);
    }
  }
  return suites;
}

void Changes::confirm(const Changes& again) {
  const auto has = [](const std::vector<Change>& list, const Change& change) {
    return std::ranges::any_of(list, [&](const Change& other) {
      return other.now.name == change.now.name && other.now.kernel == change.now.kernel;
    });
  };
  for (const auto list : {&Changes::worse, &Changes::better}) {
    std::erase_if(this->*list, [&](const Change& change) {
      if (!change.new_fault.empty() || has(again.*list, change)) return false;
      flaky.push_back(change);
      return true;
    });
  }
  for (const Change& change : again.worse) {
    if (!change.new_fault.empty() && !has(worse, change)) worse.push_back(change);
  }
}

Outcome verdict_on(const Results& results, const std::optional<Changes>& changes,
                   const std::vector<Coverage>& coverages) {
  Outcome verdict;
  const auto count = [&](const Result& bad) {
    verdict += bad.outcome.only_faults() += {.status = kExitFailed};
  };
  for (const Change& change : changes ? changes->worse : std::vector<Change>()) count(change.now);
  for (const Result& result : results) {
    if (!changes && (result.verdict == Verdict::kFailed || result.kernel_fault())) count(result);
    if (result.verdict == Verdict::kError) verdict += {.error = result.outcome.error};
  }
  if (verdict.error.empty() && std::ranges::none_of(results, &Result::is_tested))
    verdict.error = "nothing was tested, since no test passed or failed\n";
  std::map<std::string, bool> is_tested;
  for (const Result& result : results) is_tested[result.kernel] |= result.is_tested();
  for (const auto& [kernel, tested] : is_tested) {
    if (verdict.error.empty() && !tested)
      verdict.error =
          fmt::format("nothing was tested on {}, since no test passed or failed\n", kernel);
  }
  if (verdict.error.empty()) verdict.error = untested_suite(results);
  for (const Coverage& coverage : coverages) {
    if (!verdict.error.empty() || !coverage.is_untested()) continue;
    verdict.error = fmt::format("the change was not tested on {}, since none of its lines ran\n",
                                coverage.kernel);
  }
  return verdict;
}

}  // namespace rdmalab
