// SPDX-License-Identifier: GPL-2.0
#include "testing/parse.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "guest/console.h"

namespace rdmalab {
namespace {

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t start = text.find(before);
  if (start == std::string::npos) return {};
  const size_t from = start + before.size();
  return text.substr(from, text.find(after, from) - from);
}

bool matches_any(const std::string& patterns, const std::string& name) {
  return std::ranges::any_of(split(patterns, ':'), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

// The case that a line such as "not ok 3 - name # SKIP why" ends, if it is such a line.
std::string case_ended_by(const std::string& line) {
  Strings parts = words(line);
  std::erase_if(parts, [](const std::string& part) { return part == "not" || part == "-"; });
  return parts.size() > 2 && parts[0] == "ok" ? parts[2] : "";
}

}  // namespace

Strings parse_gtest_list(const std::string& output) {
  Strings names;
  std::string suite;
  for (const std::string& line : lines(output)) {
    const Strings parts = words(line);
    if (parts.empty()) continue;
    if (!line.starts_with(' ')) {
      suite = parts[0];
    } else if (suite.ends_with('.') && !contains(suite + parts[0], "DISABLED_")) {
      names.push_back(suite + parts[0]);
    }
  }
  return names;
}

TestResult parse_gtest_run(const std::string& name, const std::string& output, int status) {
  const std::string start = "[ RUN      ] " + name + "\n";
  if (status == 0 && contains(output, "[       OK ] " + name)) return {name, Verdict::kPassed};
  if (status == 0 && contains(output, "[  SKIPPED ] " + name)) {
    return {name, Verdict::kSkipped, trim(between(output, ": Skipped\n", "[  SKIPPED ]"))};
  }
  if (contains(output, "[  FAILED  ] " + name)) {
    return {name, Verdict::kFailed, trim(between(output, start, "[  FAILED  ]"))};
  }
  const std::string printed =
      contains(output, start) ? output.substr(output.find(start) + start.size()) : output;
  return {name, Verdict::kFailed,
          trim(fmt::format("the test program ended with status {}\n{}", status, printed))};
}

Strings parse_kunit_source(const std::string& source) {
  const size_t suite_at = source.find("struct kunit_suite");
  if (suite_at == std::string::npos) return {};
  const std::string suite = between(source.substr(suite_at), ".name = \"", "\"");
  Strings names;
  for (const std::string& line : lines(source)) {
    if (!trim(line).starts_with("KUNIT_CASE")) continue;
    const std::string arguments = between(line, "(", ")");
    names.push_back(fmt::format("KUnit.{}.{}", suite, arguments.substr(0, arguments.find(','))));
  }
  return names;
}

TestResults parse_ktap(const Strings& names, const std::string& console) {
  TestResults results;
  std::string printed;
  bool fault = false;
  for (const std::string& line : lines(console)) {
    const std::string message = trim(message_of(line));
    const std::string ended = case_ended_by(message);
    if (results.size() == names.size() || !names[results.size()].ends_with("." + ended)) {
      fault = fault || is_fault(line);
      if (!message.starts_with("ok ")) printed += line + "\n";
      continue;
    }
    TestResult result{names[results.size()], Verdict::kPassed};
    if (fault || message.starts_with("not ")) {
      result = {.name = result.name, .detail = printed, .kernel_fault = fault};
    } else if (contains(message, "# SKIP")) {
      result = {result.name, Verdict::kSkipped, trim(between(message, "# SKIP", "\n"))};
    }
    results.push_back(result);
    printed.clear();
    fault = false;
  }
  while (results.size() < names.size()) {
    results.push_back(
        {.name = names[results.size()],
         .detail = "the suite stopped before this case ended\n" + std::exchange(printed, {}),
         .kernel_fault = std::exchange(fault, false)});
  }
  return results;
}

bool matches_filter(const std::string& filter, const std::string& name) {
  const size_t minus = filter.find('-');
  const std::string wanted = filter.substr(0, minus);
  return (wanted.empty() || matches_any(wanted, name)) &&
         (minus == std::string::npos || !matches_any(filter.substr(minus + 1), name));
}

}  // namespace rdmalab
