// SPDX-License-Identifier: GPL-2.0
#include "suite/loading.h"

namespace rdmalab {
namespace {

const std::string kLoad = "Load.";

Result load_result(Guest& guest, const std::string& module, std::chrono::seconds limit) {
  std::string said;
  const Outcome outcome = guest.run(job_into(said, {"env", "LC_ALL=C", "modprobe", module}), limit);
  // A driver may find none of its hardware.
  const Verdict verdict = outcome.status == 0                ? Verdict::kPassed
                          : contains(said, "No such device") ? Verdict::kSkipped
                                                             : Verdict::kFailed;
  return {"", verdict, trim(said), outcome, true};
}

}  // namespace

Suites loading_suites(const Strings& modules, const std::string& filter) {
  Strings names;
  for (const std::string& module : modules) {
    if (matches_filter(filter, kLoad + module)) names.push_back(kLoad + module);
  }
  const auto run = [names](Session& session) {
    for (const std::string& name : names) {
      session.record(session.run(name, [&](Guest& guest) {
        return load_result(guest, name.substr(kLoad.size()), session.timeout);
      }));
    }
    session.conclude("Load");
  };
  return names.empty() ? Suites() : Suites{{"", names, run}};
}

}  // namespace rdmalab
