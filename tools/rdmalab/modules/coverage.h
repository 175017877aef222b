// SPDX-License-Identifier: GPL-2.0
// Which lines a change has, which counters stand for them, and how often they ran.
#pragma once

#include "base/files.h"

#include <map>

namespace rdmalab {

struct CountedFunction {
  using Lines = std::map<unsigned, size_t>;  // counters, by the numbers of lines

  std::string file, name;
  unsigned line = 0;
  size_t entry = 0;    // a counter
  Lines code = {};     // all of it, if the change touches the file
  Lines changed = {};  // with those that stand for removed lines, or that use a changed macro
};

struct CoveragePlan {
  std::vector<CountedFunction> functions = {};
  size_t counters = 0;
  Strings uncounted = {};  // changed code that has no counters, each with the cause

  std::vector<CountedFunction> changed_functions() const;
  std::string text() const;
  static CoveragePlan from_text(const std::string& text);
};

// Texts by their paths in a kernel tree.
using Texts = std::map<std::string, std::string>;

// `before` has the files that the change touches. `files` has those as they are now, and all others
// that may use their macros. It is left with those that have got counters.
CoveragePlan add_counters(const Texts& before, Texts& files);

// What the guests of one kernel have run of a change.
struct Coverage {
  std::string kernel;
  CoveragePlan plan;
  std::vector<uint64_t> counts;
  fs::path source = {};  // has the touched files, without their counters

  std::vector<unsigned> changed_lines(const CountedFunction& function, bool ran) const;
  // Whether it has code, and none of that ran.
  bool is_untested() const;
};

}  // namespace rdmalab
