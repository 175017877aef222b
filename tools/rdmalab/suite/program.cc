// SPDX-License-Identifier: GPL-2.0
#include "suite/program.h"

#include "base/json.h"
#include "vm/programs.h"

namespace rdmalab {

Results parse_results(const std::string& output) {
  Results results;
  for (const std::string& line : lines(output)) {
    try {
      const Json fields = Json::parse(line);
      Result result{.name = fields.at("name"),
                    .device = fields.value("device", ""),
                    .seen = fields.value("seen", ""),
                    .wanted = fields.value("wanted", ""),
                    .unit = fields.value("unit", ""),
                    .value = fields.value("value", 0.0)};
      if (result.seen == result.wanted) result.verdict = Verdict::kPassed;
      results.push_back(result);
    } catch (const Json::exception&) {
      throw Error("a program in the guest printed a line that is no result: {}", line);
    }
  }
  return results;
}

fs::path helper_of(const Leg& leg, const std::string& name) {
  return guest_helper(leg.arch(), name);
}

std::function<void(Leg&)> needing_helper(const std::string& name) {
  return [=](Leg& leg) { leg.visible.push_back(helper_of(leg, name)); };
}

Suite program_suite(const std::string& fabric, const Strings& argv) {
  const auto run = [=](Session& session) {
    Strings command = argv;
    command[0] = helper_of(session.leg, argv[0]);
    for (const Result& result : parse_results(session.guest().output_of(command, session.timeout)))
      session.record(result);
  };
  return {fabric, {fmt::format("{} on {}", join(argv, " "), fabric)}, run, needing_helper(argv[0])};
}

}  // namespace rdmalab
