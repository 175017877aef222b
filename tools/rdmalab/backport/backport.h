// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "backport/draft.h"

namespace rdmalab {

using Attempts = std::vector<Attempt>;

bool has_conflict(const Attempts& attempts);

// Carries patches into a git tree, as one commit each.
class Backport {
 public:
  explicit Backport(const fs::path& tree);

  // What would happen. Changes nothing.
  Attempts survey(const std::vector<Patch>& patches) const;
  // Commits all of them, or on a conflict none. With `resolve` it commits those before the
  // conflict, and leaves that one marked in the files.
  Attempts commit(const std::vector<Patch>& patches, bool sign_off, bool resolve);
  // Writes files for "git am", unless there is a conflict. The tree stays as it is.
  Attempts format(const std::vector<Patch>& patches, bool sign_off, const fs::path& folder) const;

  // After a stop at a conflict: commits what the user has mended and goes on, or undoes it all.
  Attempts resume();
  void abort();

 private:
  // What is kept in the repository's folder during a stop.
  struct Stop {
    std::string origin;   // HEAD before the backport
    std::string reached;  // HEAD at the stop
    bool sign_off = false;
    Strings patches;  // the conflicting one first
  };

  void check_idle() const;
  Stop read_stop() const;
  Attempts advance(const std::vector<Patch>& patches, bool sign_off, const std::string& origin);

  Git git_;
  fs::path stop_file_;
};

}  // namespace rdmalab
