// SPDX-License-Identifier: GPL-2.0
#include "report/test_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/json.h"
#include "report/table.h"

namespace rdmalab {
namespace {

const char* name_of(Verdict verdict) {
  return verdict == Verdict::kPassed   ? "passed"
         : verdict == Verdict::kFailed ? "failed"
                                       : "skipped";
}

long count(const TestResults& results, Verdict verdict) {
  return std::ranges::count(results, verdict, &TestResult::verdict);
}

// The values of a member, each once, in the order of their first use.
Strings distinct(const TestResults& results, std::string TestResult::*member) {
  Strings values;
  for (const TestResult& result : results) {
    if (!contains(values, result.*member)) values.push_back(result.*member);
  }
  return values;
}

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

std::string xml(const std::string& text) {
  std::string escaped = printable(text);
  for (const auto& [from, to] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    escaped = replace_all(escaped, from, to);
  }
  return escaped;
}

std::string junit_case(const TestResult& result) {
  const size_t dot = result.name.rfind('.');
  std::string inside;
  if (result.verdict != Verdict::kPassed) {
    inside = fmt::format(R"(<{0} message="{1}">{2}</{0}>)",
                         result.verdict == Verdict::kFailed ? "failure" : "skipped",
                         xml(first_line(result.detail)), xml(result.detail));
  }
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                     xml(result.name.substr(0, dot)), xml(result.name.substr(dot + 1)),
                     result.seconds, inside);
}

}  // namespace

std::string closing_line(const TestResults& results) {
  return fmt::format("{} passed, {} failed, {} skipped\n", count(results, Verdict::kPassed),
                     count(results, Verdict::kFailed), count(results, Verdict::kSkipped));
}

std::string text_report(const TestResults& results) {
  const Strings kernels = distinct(results, &TestResult::kernel);
  std::map<std::pair<std::string, std::string>, std::string> cells;
  std::map<std::string, int> skips;
  std::string failures;
  for (const TestResult& result : results) {
    const bool failed = result.verdict == Verdict::kFailed;
    cells[{result.name, result.kernel}] = failed ? "FAILED" : name_of(result.verdict);
    if (result.verdict == Verdict::kSkipped) ++skips[result.kernel + ": " + result.detail];
    if (!failed) continue;
    failures += fmt::format("\nFAILED {} on {}\n{}", result.name, result.kernel,
                            indent(result.detail, "  "));
  }

  std::vector<Strings> rows = {{"test"}};
  append(rows[0], kernels);
  for (const std::string& test : distinct(results, &TestResult::name)) {
    rows.push_back({test});
    for (const std::string& kernel : kernels) {
      rows.back().push_back(cells.contains({test, kernel}) ? cells[{test, kernel}] : "-");
    }
  }
  std::string text = format_table(rows) + (skips.empty() ? "" : "\n");
  for (const auto& [reason, times] : skips)
    text += fmt::format("{} skipped on {}\n", times, reason);
  return printable(text + failures) + "\n" + closing_line(results);
}

std::string tap_report(const TestResults& results) {
  std::string text = fmt::format("TAP version 13\n1..{}\n", results.size());
  size_t number = 0;
  for (const TestResult& result : results) {
    const std::string title =
        replace_all(replace_all(result.kernel + " " + result.name, "#", "\\#"), "\n", " ");
    text += fmt::format("{}ok {} - {}", result.verdict == Verdict::kFailed ? "not " : "", ++number,
                        title);
    text += result.verdict == Verdict::kSkipped ? " # SKIP " + first_line(result.detail) + "\n"
                                                : "\n" + indent(result.detail, "# ");
  }
  return printable(text);
}

std::string junit_report(const TestResults& results) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const std::string& kernel : distinct(results, &TestResult::kernel)) {
    TestResults own = results;
    std::erase_if(own, [&](const TestResult& result) { return result.kernel != kernel; });
    text += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n",
                        xml(kernel), own.size(), count(own, Verdict::kFailed),
                        count(own, Verdict::kSkipped));
    for (const TestResult& result : own) text += junit_case(result);
    text += "  </testsuite>\n";
  }
  return text + "</testsuites>\n";
}

std::string json_report(const TestResults& results) {
  Json tests = Json::array();
  for (const TestResult& result : results) {
    tests.push_back({{"name", result.name},
                     {"kernel", result.kernel},
                     {"verdict", name_of(result.verdict)},
                     {"detail", result.detail},
                     {"kernel_fault", result.kernel_fault},
                     {"seconds", std::round(result.seconds * 1000) / 1000}});
  }
  return json_document({{"passed", count(results, Verdict::kPassed)},
                        {"failed", count(results, Verdict::kFailed)},
                        {"skipped", count(results, Verdict::kSkipped)},
                        {"tests", tests}});
}

}  // namespace rdmalab
