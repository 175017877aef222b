// SPDX-License-Identifier: GPL-2.0
#include "report/coverage.h"

#include "base/codec.h"

namespace rdmalab {
namespace {

// As "3, 7-9"
std::string as_ranges(const std::vector<unsigned>& numbers) {
  Strings ranges;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(ranges, ", ");
}

std::string lines_text(const Coverage& coverage, bool ran) {
  std::string text;
  for (const CountedFunction& function : coverage.plan.changed_functions()) {
    const std::vector<unsigned> numbers = coverage.changed_lines(function, ran);
    if (numbers.empty()) continue;
    text += fmt::format("  {}, {}:{}{}\n", function.name, function.file, as_ranges(numbers),
                        ran || coverage.counts.at(function.entry) > 0 ? "" : " (never called)");
  }
  return text.empty() ? "" : (ran ? "Ran:\n" : "Never ran:\n") + text;
}

std::string one_kernels_text(const Coverage& coverage) {
  size_t ran = 0, all = 0;
  for (const CountedFunction& function : coverage.plan.functions) {
    ran += coverage.changed_lines(function, true).size();
    all += function.changed.size();
  }
  std::string uncounted = indent(join(coverage.plan.uncounted, "\n"), "Not counted: ");
  if (all == 0 && !uncounted.empty()) return uncounted;
  if (all == 0) return fmt::format("The change has no code on {}.\n", coverage.kernel);
  return fmt::format("{} of {} changed lines ran on {}.\n{}{}{}", ran, all, coverage.kernel,
                     uncounted, lines_text(coverage, true), lines_text(coverage, false));
}

std::string lcov_record(const Coverage& coverage, const std::string& file) {
  std::string starts, calls, lines;
  std::map<std::string, uint64_t> functions;
  std::map<unsigned, uint64_t> counts;
  for (const CountedFunction& function : coverage.plan.functions) {
    if (function.file != file) continue;
    // Each branch of an #if may have one of that name.
    const std::string name = functions.contains(function.name)
                                 ? fmt::format("{}:{}", function.name, function.line)
                                 : function.name;
    // As with gcov, its first line has its calls.
    counts[function.line] = functions[name] = coverage.counts.at(function.entry);
    starts += fmt::format("FN:{},{}\n", function.line, name);
    calls += fmt::format("FNDA:{},{}\n", functions[name], name);
    for (const auto& [number, counter] : function.code)
      counts[number] = coverage.counts.at(counter);
  }
  for (const auto& [number, count] : counts) lines += fmt::format("DA:{},{}\n", number, count);
  const auto hit = [](const auto& all) {
    return std::ranges::count_if(all, [](const auto& one) { return one.second > 0; });
  };
  return fmt::format("TN:\nSF:{}\n{}{}FNF:{}\nFNH:{}\n{}LF:{}\nLH:{}\nend_of_record\n",
                     (coverage.source / file).string(), starts, calls, functions.size(),
                     hit(functions), lines, counts.size(), hit(counts));
}

}  // namespace

std::string coverage_text(const Coverages& all) {
  std::string text;
  for (const Coverage& coverage : all) text += one_kernels_text(coverage);
  return printable(text);
}

Json coverage_json(const Coverages& all) {
  Json functions = Json::array();
  Strings uncounted;
  for (const Coverage& coverage : all) {
    append(uncounted, coverage.plan.uncounted);
    for (const CountedFunction& function : coverage.plan.changed_functions()) {
      functions.push_back({{"kernel", coverage.kernel},
                           {"file", function.file},
                           {"function", function.name},
                           {"calls", coverage.counts.at(function.entry)},
                           {"ran", coverage.changed_lines(function, true)},
                           {"missed", coverage.changed_lines(function, false)}});
    }
  }
  return {{"coverage", functions}, {"uncounted", uncounted}};
}

std::string lcov_report(const Coverages& all) {
  std::string text;
  for (const Coverage& coverage : all) {
    std::set<std::string> files;
    for (const CountedFunction& function : coverage.plan.functions) {
      if (!function.code.empty()) files.insert(function.file);
    }
    for (const std::string& file : files) text += lcov_record(coverage, file);
  }
  return text;
}

}  // namespace rdmalab
