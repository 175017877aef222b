// SPDX-License-Identifier: GPL-2.0
#include "experiment/baseline.h"

#include "base/codec.h"
#include "base/json.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestBaseline = 256 << 20;

// A skip and an error say nothing against the kernel, and nothing for it.
int badness(const Result& result) {
  if (result.kernel_fault()) return 3;
  return result.verdict == Verdict::kFailed ? 2 : result.verdict == Verdict::kPassed ? 0 : 1;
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
      results.push_back(
          {.name = test.at("name"),
           .verdict = static_cast<Verdict>(verdict - kVerdictNames.begin()),
           .outcome = kernel_fault(test.value("kernel_fault", false) ? "a fault" : ""),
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

Changes compare_with_baseline(const Results& baseline, const Results& results) {
  std::map<std::string, std::map<std::string, Result>> kernels;
  for (const Result& result : baseline) kernels[result.kernel][result.name] = result;
  std::map<std::string, std::map<std::string, Result>> left;
  Changes changes;
  for (const Result& now : results) {
    if (!left.contains(now.kernel)) {
      const auto own = kernels.size() == 1 ? kernels.begin() : kernels.find(now.kernel);
      left[now.kernel] = own != kernels.end() ? own->second : std::map<std::string, Result>();
    }
    const auto found = left[now.kernel].extract(now.name);
    const Change change{now, found ? std::optional(found.mapped()) : std::nullopt};
    if (found) ++changes.compared;
    if (now.verdict == Verdict::kError && !now.kernel_fault()) continue;
    const int then = found ? badness(found.mapped()) : 1;
    if (badness(now) > then) changes.worse.push_back(change);
    if (found && badness(now) < then && now.verdict != Verdict::kSkipped)
      changes.better.push_back(change);
  }
  for (const auto& [kernel, tests] : left) changes.not_run += tests.size();
  return changes;
}

}  // namespace rdmalab
