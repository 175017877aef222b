// SPDX-License-Identifier: GPL-2.0
// The suites of drivers/core/kunit. Each is a module, which runs all its cases when it is loaded.

#include "base/install.h"
#include "suite/suite.h"

namespace rdmalab {
namespace {

// The case that a line such as "not ok 3 - name # SKIP why" ends, if it is such a line.
std::string case_ended_by(const std::string& line) {
  Strings parts = words(line);
  std::erase_if(parts, [](const std::string& part) { return part == "not" || part == "-"; });
  return parts.size() > 2 && parts[0] == "ok" ? parts[2] : "";
}

// As "KUnit.suite.case"
Strings cases_in(const std::string& source) {
  const size_t suite_at = source.find("struct kunit_suite");
  if (suite_at == std::string::npos) return {};
  const std::string suite = text_between(source.substr(suite_at), ".name = \"", "\"");
  Strings names;
  for (const std::string& line : lines(source)) {
    if (!trim(line).starts_with("KUNIT_CASE")) continue;
    const std::string arguments = text_between(line, "(", ")");
    names.push_back(fmt::format("KUnit.{}.{}", suite, arguments.substr(0, arguments.find(','))));
  }
  return names;
}

Results run_module(Session& session, const std::string& module, const Strings& cases) {
  Results results;
  if (!session.built.set.kernel.has("KUNIT")) {
    for (const std::string& name : cases)
      results.push_back({name, Verdict::kSkipped, "this kernel has no KUnit; use -k 6.12-debug"});
    return results;
  }
  const Outcome outcome = session.watch([&](Guest& guest) {
    guest.channel().console().take_recent();
    guest.channel().write("/proc/sys/kernel/printk", "7");
    guest.load({module});
    return 0;
  });
  results = parse_ktap(cases, session.guest().channel().console().take_recent());
  if (outcome.guest_usable()) return results;
  session.running.reset();
  // The fault came while the suite was being torn down.
  if (std::ranges::count(results, Verdict::kFailed, &Result::verdict) == 0)
    results.back().outcome = outcome;
  return results;
}

}  // namespace

Results parse_ktap(const Strings& names, const std::string& console) {
  Results results;
  std::string printed;
  std::string fault;
  for (const std::string& line : lines(console)) {
    const std::string message = trim(message_of(line));
    const std::string ended = case_ended_by(message);
    if (results.size() == names.size() || !names[results.size()].ends_with("." + ended)) {
      if (fault.empty() && is_fault(line)) fault = line + "\n";
      if (!message.starts_with("ok ")) printed += line + "\n";
      continue;
    }
    Result result{names[results.size()], Verdict::kPassed};
    if (!fault.empty() || message.starts_with("not ")) {
      result = {.name = result.name, .detail = printed, .outcome = {.fault = fault}};
    } else if (contains(message, "# SKIP")) {
      result = {result.name, Verdict::kSkipped, trim(text_between(message, "# SKIP", "\n"))};
    }
    results.push_back(result);
    printed.clear();
    fault.clear();
  }
  while (results.size() < names.size()) {
    results.push_back(
        {.name = names[results.size()],
         .detail = "the suite stopped before this case ended\n" + std::exchange(printed, {}),
         .outcome = {.fault = std::exchange(fault, {})}});
  }
  return results;
}

Suites kunit_suites(const std::string& filter) {
  std::map<std::string, Strings> modules;
  Strings wanted;
  const fs::path folder = install::data("drivers/core/kunit");
  for (const fs::path& file : files_below(folder)) {
    const Strings cases = cases_in(read_file(folder / file));
    for (const std::string& name : cases) {
      if (!matches_filter(filter, name)) continue;
      wanted.push_back(name);
      modules[file.stem()] = cases;
    }
  }
  if (wanted.empty()) return {};
  return {{"", wanted, [=](Session& session) {
             for (const auto& [module, cases] : modules) {
               // A fault counts even in a case that was not asked for.
               for (const Result& result : run_module(session, module, cases)) {
                 if (result.kernel_fault() || contains(wanted, result.name)) session.record(result);
               }
             }
             session.scan_for_leaks("KUnit");
           }}};
}

}  // namespace rdmalab
