// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/kernel.h"
#include "modules/coverage.h"
#include "modules/hooks.h"

namespace rdmalab {

// An empty section in each module of a set.
inline constexpr const char* kOurMark = ".built-by-rdmalab";

// The modules that a guest gets: the kernel's own, with those that we built in their places.
struct ModuleSet {
  Kernel kernel;
  std::string key;
  fs::path folder;
  bool own_kernel = false;                           // the kernel was built again for this set
  bool is_new = false;                               // this run has built it
  std::shared_ptr<const CoveragePlan> counted = {};  // if its build asked for counters

  // What a report calls each folder in which modules were compiled
  std::map<std::string, std::string> originals = {};
  // What a user has added
  std::vector<fs::path> user_modules = {};  // .ko files
  fs::path root = {};                       // of a tree that has those too

  Strings user_module_names() const;
  // What a guest sees as /lib/modules/RELEASE.
  fs::path tree() const { return (root.empty() ? folder : root) / "lib/modules" / kernel.release; }
  // The RDMA stack, as users install it.
  fs::path shipped() const { return tree() / "updates/rdma"; }
  fs::path lab_modules() const { return tree() / "updates/lab"; }
  // Every module that we built, with its debug information.
  fs::path unstripped() const { return folder / "unstripped"; }
  // A copy of what they were built from, and the path that their debug information has for it.
  fs::path source() const { return folder / "source"; }
  fs::path built_in() const { return read_file(folder / "built-in"); }
  fs::path headers() const { return folder / "include"; }
  fs::path symbols() const { return folder / "Module.symvers"; }
  // Those of ours that the kernel's source lacked.
  Strings added_patches() const { return words(read_file(folder / "applied")); }
  // The modules that were built for the sake of the user's changes, as Build::rebuilt has them.
  Strings reached() const { return lines(read_file(folder / "reached")); }
  // The names of all that have code of those changes.
  Strings changed_modules() const { return lines(read_file(folder / "changed")); }
  // The changed files, as they were before they got counters.
  fs::path counted_source() const { return folder / "counted"; }
  Hooks hooks() const { return hooks_from(read_file(folder / "hooks")); }
  // The names of those that the kernel's image has.
  Strings built_in_modules() const;
};

// Adds the kernel's own modules to the set's tree, and depmod's indexes.
void index_modules(Cache& cache, Step& step, const ModuleSet& set);

}  // namespace rdmalab
