// SPDX-License-Identifier: GPL-2.0
#include "suite/kunit.h"

#include "base/install.h"
#include "base/kmod.h"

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

std::string kunit_obstacle(const ModuleSet& set, const std::string& module) {
  if (!set.kernel.has("KUNIT")) return "this kernel has no KUnit; use -k 6.12-debug";
  const ModuleIndex index(set.tree());
  if (config_in(set.kernel.headers).at("CONFIG_KUNIT") == "m" && index.file_of("kunit").empty())
    return "this kernel lacks its module kunit";
  if (!index.file_of(module).empty()) return {};
  const std::string lack = module == "firmware_test" ? kMlx5.obstacle(set) : "";
  return lack.empty() ? "this kernel's KUnit is older than that of Linux 6.5" : lack;
}

Results run_cases(Guest& guest, const std::string& module, const Strings& cases,
                  std::chrono::seconds limit) {
  const Outcome outcome = guest.watch(limit, [&] {
    guest.channel().log().forget();
    guest.load({module});
    return 0;
  });
  if (!outcome.error.empty() && outcome.fault.empty()) throw GuestFailure(outcome);
  Results results = parse_ktap(cases, guest.channel().log().recent());
  if (outcome.guest_usable()) return results;
  // The fault came while the suite was being torn down.
  if (std::ranges::none_of(results, &Result::kernel_fault) &&
      (!outcome.fault.empty() || results.back().verdict != Verdict::kFailed))
    results.back().outcome = outcome;
  return results;
}

Results run_module(Session& session, const std::string& module, const Strings& cases) {
  const std::string why = kunit_obstacle(session.set, module);
  if (why.empty())
    return session.run_all(
        module, [&](Guest& guest) { return run_cases(guest, module, cases, session.timeout); });
  Results skips;
  for (const std::string& name : cases) skips.push_back({name, Verdict::kSkipped, why});
  return skips;
}

}  // namespace

Results parse_ktap(const Strings& names, const LogLines& log) {
  Results results;
  std::string printed;
  std::string fault;
  FaultTitles titles;
  for (const LogLine& logged : log) {
    const std::string line = format_log({logged});
    const std::string message = trim(logged.text);
    const std::string ended = case_ended_by(message);
    if (results.size() == names.size() || !names[results.size()].ends_with("." + ended)) {
      titles.add(logged.text, logged.fault);
      if (fault.empty() && logged.fault) fault = line;
      if (!message.starts_with("ok ")) printed += line;
      continue;
    }
    Result result{names[results.size()], Verdict::kPassed};
    if (!fault.empty() || message.starts_with("not ")) {
      result = {result.name, Verdict::kFailed, printed, kernel_fault(fault, titles.take()),
                message.starts_with("not ")};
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
         .outcome = kernel_fault(std::exchange(fault, {}), titles.take())});
  }
  return results;
}

Suites kunit_suites(const std::string& filter) {
  std::map<std::string, Strings> modules;
  Strings wanted;
  std::vector<fs::path> files;
  for (const char* name :
       {"drivers/core/kunit", "drivers/rdmasim/ib/kunit", "drivers/rdmasim/mlx5/kunit"}) {
    const fs::path folder = install::data(name);
    for (const fs::path& file : files_below(folder)) files.push_back(folder / file);
  }
  for (const fs::path& file : files) {
    const Strings cases = cases_in(read_file(file));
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
             session.conclude("KUnit");
           }}};
}

}  // namespace rdmalab
