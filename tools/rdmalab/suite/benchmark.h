// SPDX-License-Identifier: GPL-2.0
// A benchmark is a suite of which each run is one round.
#pragma once

#include "base/install.h"
#include "suite/suite.h"

namespace rdmalab {

// One that has no use for a stock leg.
inline Suite on_patched(Suite suite) {
  suite.run = [run = suite.run](Session& session) {
    if (!session.leg.build.series.stock) run(session);
  };
  return suite;
}

inline double seconds_for(const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  return seconds_since(start);
}

// A diff that appends the lines of `text` to a file of the session's kernel.
inline std::string appending_diff(const Session& session, const std::string& file,
                                  const std::string& text) {
  const size_t end = lines(read_file(session.set.kernel.source / file)).size();
  return fmt::format("--- a/{0}\n+++ b/{0}\n@@ -{1},0 +{2},{3} @@\n{4}", file, end, end + 1,
                     lines(text).size(), indent(text, "+"));
}

// The tool's own `command`, on the session's kernel.
inline Command tool_on(const Session& session, const std::string& command,
                       const Strings& arguments) {
  Strings argv = {install::executable(),     command, "--arch",
                  session.leg.arch().debian, "-k",    session.leg.build.kernel.name};
  append(argv, arguments);
  return {argv};
}

}  // namespace rdmalab
