// SPDX-License-Identifier: GPL-2.0
// Any program, or folder of them: a status, or TAP if it prints that.
#pragma once

#include "suite/outside.h"
#include "suite/tap.h"

namespace rdmalab {

inline constexpr int kKselftestSkip = 4;

// What a program has done.
struct ProgramRun {
  TapReader tap = {};
  std::string output = {};
  Outcome outcome = {};
  LogLines log = {};  // of the kernel meanwhile
};

// One for each test that it printed, and last one for the whole. `skip_status` says that it could
// not test anything.
Results results_of(const std::string& name, const ProgramRun& run, int skip_status);

// Runs a program in a guest of its own, and takes its status or its TAP.
void run_executable(Session& session, const std::string& name, const Strings& argv,
                    const std::string& filter, int skip_status);
// Whether the filter takes the program, or may take one of the tests that it prints.
bool takes_executable(const std::string& filter, const std::string& name);

}  // namespace rdmalab
