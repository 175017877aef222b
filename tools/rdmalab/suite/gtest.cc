// SPDX-License-Identifier: GPL-2.0
#include "suite/gtest.h"

#include "base/codec.h"
#include "base/install.h"
#include "base/json.h"
#include "kernel/apt.h"
#include "suite/kunit.h"
#include "suite/program.h"

namespace rdmalab {
namespace {

constexpr const char* kGtestReport = "/run/rdmalab/gtest.json";

// The tests in GoogleTest's JSON, by their full names and in its order.
std::vector<std::pair<std::string, Json>> tests_in(const std::string& report) {
  std::vector<std::pair<std::string, Json>> tests;
  const Json document = Json::parse(printable(report), nullptr, false);
  if (!document.contains("testsuites")) return tests;
  for (const Json& suite : document["testsuites"]) {
    for (const Json& test : suite.at("testsuite"))
      tests.emplace_back(suite.value("name", "") + "." + test.value("name", ""), test);
  }
  return tests;
}

Strings names_in_list(const fs::path& program, const std::string& list) {
  if (!contains(list, "\"testsuites\"")) {
    throw Error(
        "--program {0}: it is not a GoogleTest program; to run it as it is, use --suite {0}",
        program.string());
  }
  return each(tests_in(list), &std::pair<std::string, Json>::first);
}

Strings list_on_host(const fs::path& program) {
  const ScratchFolder scratch;
  const fs::path list = scratch.path() / "list.json";
  output_of({{program, "--gtest_list_tests", "--gtest_output=json:" + list.string()}});
  return names_in_list(program, read_file(list));
}

struct GtestRun {
  Outcome outcome;
  std::string output, report;
};

GtestRun run_gtest(Guest& guest, Strings argv, std::chrono::seconds limit) {
  GtestRun run;
  append(argv, {"--gtest_color=no", std::string("--gtest_output=json:") + kGtestReport});
  run.outcome = guest.watch(limit, [&] {
    guest.channel().write(kGtestReport, "");
    const int status = guest.run(job_into(run.output, argv));
    run.report = guest.channel().read(kGtestReport);
    return status;
  });
  return run;
}

// GoogleTest says where an exception was thrown.
bool is_failed_start(const std::string& failure) {
  return contains(failure, " thrown in ") && !contains(failure, " thrown in the test body.");
}

void run_test(Session& session, const fs::path& program, bool ours, const std::string& name) {
  session.record(session.run(name, [&](Guest& guest) {
    const auto [outcome, output, report] =
        run_gtest(guest, {program, "--gtest_filter=" + name}, session.timeout);
    Result result = gtest_result(name, report, output, outcome.status);
    if (outcome.timed_out || outcome.stopped) result.detail.erase(0, result.detail.find('\n'));
    result.outcome = outcome;
    if (!ours) result.program = program.filename();
    return result;
  }));
}

Suites grouped(const fs::path& file, bool ours, const Strings& tests, const std::string& filter,
               const std::string& fabric) {
  const std::string usual = find_fabric(fabric).name;
  Strings fabrics = fabric_names();
  fabrics.insert(fabrics.begin(), "any");
  // By what their names ask of a guest, and by their place in `fabrics`
  std::map<std::pair<std::string, size_t>, Strings> groups;
  for (const std::string& test : tests) {
    const std::string ending = test.substr(test.rfind('/') + 1);
    const bool races = contains(test, "Race");
    const std::string own = contains(fabric_names(), ending) ? ending : races ? usual : "any";
    if (matches_filter(filter, test) && !contains(test, "DISABLED_") &&
        (fabric.empty() || own == "any" || own == fabric))
      groups[{races                            ? "races-"
              : ours && contains(test, "Heap") ? "heap-"
                                               : "",
              std::ranges::find(fabrics, own) - fabrics.begin()}]
          .push_back(test);
  }

  Suites suites;
  for (const auto& group : groups) {
    const std::string kind = group.first.first;
    const std::string own = fabrics[group.first.second];
    const auto run = [=](Session& session) {
      for (const std::string& test : group.second) run_test(session, file, ours, test);
      session.conclude(kind + own);
    };
    const auto adapt = [=](Leg& leg) {
      leg.visible.push_back(file);
      // Its CPUs run at the same time, however crowded the host is.
      if (kind == "races-") leg.machine.guests_at_once = 1;
      // It looks for old contents of the heap, which Debian's kernels would clear.
      if (kind == "heap-")
        leg.machine.arguments.insert(leg.machine.arguments.begin(), "init_on_alloc=0");
      const auto uses_ibacm = [](const std::string& test) { return contains(test, "Ibacm"); };
      if (ours && std::ranges::any_of(group.second, uses_ibacm) && has_apt())
        leg.unpacked.emplace_back("ibacm");
    };
    suites.push_back({own == "any" ? usual : own, group.second, run, adapt});
  }
  return suites;
}

}  // namespace

Result gtest_result(const std::string& name, const std::string& report, const std::string& output,
                    int status) {
  const std::string start = "[ RUN      ] " + name + "\n";
  const std::string printed =
      contains(output, start) ? text_between(output, start, "[  FAILED  ]") : output;
  for (const auto& [its_name, test] : tests_in(report)) {
    if (its_name != name) continue;
    if (test.contains("failures")) {
      Result result{name, Verdict::kFailed, printed};
      for (const Json& failure : test["failures"]) {
        const std::string text = failure.value("failure", "");
        result.asserted = result.asserted || !is_failed_start(text);
        // What a loud test printed may have been cut short. The first line has another form there.
        if (!contains(printed, trim(text.substr(text.find('\n') + 1))))
          result.detail += "\n" + text;
      }
      result.detail = trim(result.detail);
      return result;
    }
    if (status != 0) break;
    // A test that its environment skipped counts as completed, at the epoch. The report has no
    // reason for a skip.
    if (test.value("result", "") == "COMPLETED" && test.value("timestamp", "") > "1971")
      return {name, Verdict::kPassed};
    return {name, Verdict::kSkipped, trim(text_between(output, ": Skipped\n", "[  SKIPPED ]"))};
  }
  return {name, Verdict::kFailed,
          trim(fmt::format("the test program ended with status {}\n{}", status, printed))};
}

Strings own_suites_packages() {
  return {"test", install::in_checkout() ? "gtest" : ""};
}

Suites own_suites(const Leg& leg, const std::string& filter) {
  Suites suites = grouped(helper_of(leg, "guest-tests"), true,
                          list_on_host(install::helper("guest-tests")), filter, leg.fabric);
  append(suites, kunit_suites(filter));
  return suites;
}

// It is listed in a guest, since any program would do its work on the host.
Suites gtest_suites(Lab& lab, Leg leg, const fs::path& program, const std::string& filter) {
  const fs::path file = fs::canonical(program);
  leg.visible.push_back(file);
  leg.peer.reset();
  const Guests guests = lab.start(leg, lab.module_set(leg.build), kLongestRequest);
  const auto [outcome, output, report] =
      run_gtest(*guests[0], {file, "--gtest_list_tests"}, kLongestRequest);
  if (const int status = status_of(outcome); status == 126 || status == 127)
    throw Error("--program {}: it cannot be started in the guest:\n{}", program.string(),
                indent(output, "  "));
  return grouped(file, false, names_in_list(program, report), filter, leg.fabric);
}

}  // namespace rdmalab
