// SPDX-License-Identifier: GPL-2.0
// The other side of qemu/lib/results.h.

#include "base/json.h"
#include "suite/suite.h"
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

Suite program_suite(const std::string& fabric, const Strings& argv) {
  Strings command = argv;
  command[0] = guest_helper(argv[0]);
  return {fabric, {fmt::format("{} on {}", join(argv, " "), fabric)}, [=](Session& session) {
            for (const Result& result :
                 parse_results(session.guest().output_of(command, session.timeout)))
              session.record(result);
          }};
}

}  // namespace rdmalab
