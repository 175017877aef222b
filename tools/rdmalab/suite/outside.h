// SPDX-License-Identifier: GPL-2.0
// The suites of other projects and of users, as --suite names them.
#pragma once

#include "suite/suite.h"

namespace rdmalab {

struct SuiteRequest {
  Lab& lab;
  std::vector<Leg> legs;
  std::string filter;
  size_t guests = 1;   // among which a long suite is shared
  fs::path path = {};  // what the user has named, if anything
};

// Each has a file, and a row in outside.cc.
struct SuiteKind {
  std::string name;
  // Throws if the path cannot work. Adds what the legs' kernels must be built with.
  void (*prepare)(const fs::path& path, Leg& leg);
  Suites (*suites)(const SuiteRequest& request);
  Suite (*benchmark)(const fs::path& path) = nullptr;
};

extern const SuiteKind kWorkloads, kRdmaCore, kBlktests, kSelftests, kExecutables;

Strings suite_names();
// `given` has the values of --suite. This refuses what cannot work, before any long work begins.
void prepare_suites(const Strings& given, std::vector<Leg>& legs);
Suites outside_suites(const Strings& given, SuiteRequest request);

// A list of tests that is run on several fabrics. The names of its results end in those.
struct TestList {
  std::string name;
  Strings tests, fabrics;
  std::function<Result(Guest&, const std::string& test, std::chrono::seconds limit)> run;
  std::function<void(Leg&)> adapt;
  bool failure_ends_guest = false;  // because what it leaves behind would fail the next test
};

// Those of `fabrics` that the request asks for. Throws if it asks for another.
Strings chosen_fabrics(const std::string& suite, const Strings& fabrics,
                       const SuiteRequest& request);
// Those that the request's filter and fabric take, dealt out among its guests.
Suites dealt_out(const TestList& list, const SuiteRequest& request);

}  // namespace rdmalab
