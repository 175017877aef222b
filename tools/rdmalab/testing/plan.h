// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/files.h"
#include "util/text.h"

namespace rdmalab {

struct KunitSuite {
  std::string module;
  Strings cases;
};

// Tests that share a guest.
struct Batch {
  std::string label;
  std::string fabric;
  bool races = false;  // its CPUs run at the same time, however crowded the host is
  Strings tests = {};
  std::vector<KunitSuite> suites = {};

  Strings names() const;
};

struct TestPlan {
  fs::path program;
  std::string filter;
  std::vector<Batch> batches = {};
};

// The tests that match `filter`: a GoogleTest program's, or ours and KUnit's if that is empty.
// A test whose name ends in a fabric, as in "/iwarp", runs there, and is dropped if `fabric` names
// another. The rest run on `fabric` or the default. Those with "Race" in their names have batches
// of their own. Throws if nothing is left.
TestPlan plan_tests(const fs::path& program, const std::string& filter, const std::string& fabric);

}  // namespace rdmalab
