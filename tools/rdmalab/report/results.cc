// SPDX-License-Identifier: GPL-2.0
#include "report/results.h"

#include <cmath>
#include <pugixml.hpp>
#include <sstream>

#include "base/codec.h"
#include "base/json.h"
#include "report/faults.h"
#include "report/table.h"

namespace rdmalab {
namespace {

const char* name_of(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict)).data();
}

long count(const Results& results, Verdict verdict) {
  return std::ranges::count(results, verdict, &Result::verdict);
}

// With the errors, so that a script which knows nothing of those still sees them.
long count_failed(const Results& results) {
  return count(results, Verdict::kFailed) + count(results, Verdict::kError);
}

bool is_failure(const Result& result) {
  return result.verdict == Verdict::kFailed || result.verdict == Verdict::kError;
}

// The values of a member, each once, in the order of their first use.
Strings distinct(const Results& results, std::string Result::*member) {
  Strings values;
  std::set<std::string> seen;
  for (const Result& result : results) {
    if (seen.insert(result.*member).second) values.push_back(result.*member);
  }
  return values;
}

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

void add_case(pugi::xml_node suite, const Result& result) {
  const std::string name = printable(result.name);
  // The ending of a script's name parts nothing.
  const size_t dot = name.ends_with(".sh") ? std::string::npos : name.rfind('.');
  pugi::xml_node test = suite.append_child("testcase");
  test.append_attribute("classname") = name.substr(0, dot).c_str();
  test.append_attribute("name") = name.substr(dot + 1).c_str();
  test.append_attribute("time") = fmt::format("{:.3f}", result.seconds).c_str();
  if (result.verdict == Verdict::kPassed) return;
  pugi::xml_node cause =
      test.append_child(result.verdict == Verdict::kFailed ? "failure" : name_of(result.verdict));
  cause.append_attribute("message") = printable(first_line(result.detail)).c_str();
  cause.text() = printable(result.detail).c_str();
}

std::string state_of(const Result& result) {
  return result.kernel_fault() ? "kernel fault" : name_of(result.verdict);
}

std::string changes_text(const char* title, const std::vector<Change>& changes) {
  std::string text;
  for (const auto& [now, then, missing, fault] : changes) {
    text += fmt::format("{} on {}: {} ({}, now {})\n", title, now.kernel, now.name,
                        then ? state_of(*then) : "new",
                        missing ? "missing" : state_of(now) + (fault.empty() ? "" : ": " + fault));
  }
  return text;
}

Json changes_json(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const auto& [now, then, missing, fault] : changes) {
    list.push_back({{"name", now.name},
                    {"kernel", now.kernel},
                    {"before", then ? Json(name_of(then->verdict)) : Json()},
                    {"after", missing ? Json() : Json(name_of(now.verdict))}});
  }
  return list;
}

}  // namespace

std::string changes_report(const Changes& changes) {
  return printable(changes_text("better", changes.better) + changes_text("flaky", changes.flaky) +
                   changes_text("WORSE", changes.worse)) +
         fmt::format("Against the baseline: {} worse, {} better, {} not run{}\n",
                     changes.worse.size(), changes.better.size(), changes.not_run,
                     changes.flaky.empty() ? "" : fmt::format(", {} flaky", changes.flaky.size()));
}

std::string closing_line(const Results& results) {
  return fmt::format("{} passed, {} failed, {} skipped\n", count(results, Verdict::kPassed),
                     count_failed(results), count(results, Verdict::kSkipped));
}

std::string text_report(const Results& results, const Coverages& coverages) {
  const Strings kernels = distinct(results, &Result::kernel);
  std::map<std::pair<std::string, std::string>, std::string> cells;
  std::map<std::string, int> skips, errors;
  std::string failures;
  for (const Result& result : results) {
    const bool failed = result.verdict == Verdict::kFailed;
    cells[{result.name, result.kernel}] = failed               ? "FAILED"
                                          : is_failure(result) ? "ERROR"
                                                               : name_of(result.verdict);
    if (result.verdict == Verdict::kError)
      ++errors[result.kernel + "\n" + indent(result.detail, "  ")];
    if (result.verdict == Verdict::kSkipped) ++skips[result.kernel + ": " + result.detail];
    if (!failed) continue;
    failures += fmt::format("\nFAILED {} on {}\n{}", result.name, result.kernel,
                            indent(result.detail, "  "));
  }

  std::vector<Strings> rows = {{"test"}};
  append(rows[0], kernels);
  for (const std::string& test : distinct(results, &Result::name)) {
    rows.push_back({test});
    for (const std::string& kernel : kernels)
      rows.back().push_back(cells.contains({test, kernel}) ? cells[{test, kernel}] : "-");
  }
  std::string text = format_table(rows) + (skips.empty() ? "" : "\n");
  for (const auto& [reason, times] : skips)
    text += fmt::format("{} skipped on {}\n", times, reason);
  for (const auto& [cause, times] : errors)
    failures += fmt::format("\nERROR: {} could not run on {}", times, cause);
  return printable(text + failures) + (coverages.empty() ? "" : "\n") + coverage_text(coverages) +
         "\n" + closing_line(results);
}

std::string tap_report(const Results& results) {
  std::string text = fmt::format("TAP version 13\n1..{}\n", results.size());
  size_t number = 0;
  for (const Result& result : results) {
    const std::string title =
        replace_all(replace_all(result.kernel + " " + result.name, "#", "\\#"), "\n", " ");
    text += fmt::format("{}ok {} - {}", is_failure(result) ? "not " : "", ++number, title);
    text += result.verdict == Verdict::kSkipped ? " # SKIP " + first_line(result.detail) + "\n"
                                                : "\n" + indent(result.detail, "# ");
  }
  return printable(text);
}

std::string junit_report(const Results& results) {
  pugi::xml_document document;
  pugi::xml_node top = document.append_child("testsuites");
  for (const std::string& kernel : distinct(results, &Result::kernel)) {
    Results own = results;
    std::erase_if(own, [&](const Result& result) { return result.kernel != kernel; });
    pugi::xml_node suite = top.append_child("testsuite");
    suite.append_attribute("name") = printable(kernel).c_str();
    suite.append_attribute("tests") = own.size();
    suite.append_attribute("failures") = count(own, Verdict::kFailed);
    suite.append_attribute("skipped") = count(own, Verdict::kSkipped);
    if (const long errors = count(own, Verdict::kError); errors > 0)
      suite.append_attribute("errors") = errors;
    for (const Result& result : own) add_case(suite, result);
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string json_report(const Results& results, const std::optional<Changes>& changes,
                        const Coverages& coverages) {
  Json tests = Json::array();
  for (const Result& result : results) {
    tests.push_back({{"name", result.name},
                     {"kernel", result.kernel},
                     {"verdict", name_of(result.verdict)},
                     {"detail", result.detail},
                     {"seconds", std::round(result.seconds * 1000) / 1000}});
    tests.back().update(fault_json(result.outcome));
    if (!result.program.empty()) tests.back()["program"] = result.program;
  }
  Json report = {{"passed", count(results, Verdict::kPassed)},
                 {"failed", count_failed(results)},
                 {"errors", count(results, Verdict::kError)},
                 {"skipped", count(results, Verdict::kSkipped)},
                 {"tests", tests}};
  if (changes) {
    report["baseline"] = {{"worse", changes_json(changes->worse)},
                          {"better", changes_json(changes->better)},
                          {"flaky", changes_json(changes->flaky)},
                          {"not_run", changes->not_run}};
  }
  report.update(coverage_json(coverages));
  return json_document(report);
}

}  // namespace rdmalab
