// SPDX-License-Identifier: GPL-2.0
// The only code that writes to a user's tree.
#pragma once

#include "backport/stop.h"

namespace rdmalab {

// What a user has made of HEAD's files, as far as that belongs to a backport.
struct Resolution {
  std::string tree;
  Strings taken = {};  // the files that come from the work tree, and not from the index
};

// A user's work tree, for one run at a time.
class Checkout {
 public:
  // If an earlier run was killed during a move, this ends or undoes that.
  explicit Checkout(Git git);

  const Git& git() const { return git_; }
  bool was_interrupted() const { return was_interrupted_; }

  bool has_stop() const { return fs::exists(stop_file_); }
  // Nothing if there is none, or it cannot be read.
  std::optional<Stop> stop() const { return Stop::read(stop_file_); }
  void forget_stop() const;
  // Whether git has been told to drop the conflict, or to commit it.
  bool has_left_conflict() const { return !fs::exists(message_file_); }

  // Throws if git is in the middle of something.
  void check_idle() const;
  // Tracked files that differ from HEAD, in the index or in the work tree.
  Strings edited_files() const;
  // Makes `index` a copy of the user's, with those files as they are in the work tree.
  void copy_index(const Git& git, const fs::path& index, const Strings& taken) const;

  // Changes the files, the index, the branch and the stop, whole or not at all. HEAD must still be
  // at `head`. The files that differ between `from` and `next` are written, and edits of any others
  // stay. `next` is kept if it has picks.
  void move(const Draft& draft, const std::string& head, const Resolution& from,
            const Stop& next) const;

 private:
  void check_untracked(const Strings& files, const Strings& taken) const;
  void write_files(const std::string& head, const Resolution& from, const Stop& next,
                   const Strings& files) const;
  void finish_move(const Stop& next) const;
  void restore_files(bool after_kill) const;
  void end_move() const;
  void recover();

  Git git_;
  fs::path stop_file_, message_file_, index_, index_lock_, journal_;
  Fd lock_;
  bool was_interrupted_ = false;
};

}  // namespace rdmalab
