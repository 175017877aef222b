// SPDX-License-Identifier: GPL-2.0
// Users' patches, read as people have them.
#pragma once

#include "base/process.h"

namespace rdmalab {

// The part of a diff that changes one file.
struct FileDiff {
  std::string text = {};
  std::vector<Strings> hunks = {};  // each as its lines
  Strings paths = {};               // the file, and then the one that it is renamed or copied from
  int strip = 1;                    // as for patch -p
  bool is_text = true;              // and neither a binary nor a link
};

struct UserPatch {
  std::string name;  // for messages
  std::vector<FileDiff> files = {};
  bool reverse = false;

  // What a mail says of it. `commit` is the id in the first line of git format-patch.
  std::string subject = {}, body = {}, author = {}, email = {}, date = {}, commit = {};

  std::string diff() const { return join(each(files, &FileDiff::text), ""); }
  Strings paths() const;
  std::string title() const { return subject.empty() ? name : subject; }
  // As git patch-id --stable gives it.
  std::string id() const;
};

using UserPatches = std::vector<UserPatch>;

// From diffs, mails and mboxes, compressed or not, folders of them, and quilt series. It says what
// it takes from mails, and what it does not. Throws if a series has a hole, or if the mails can be
// read in two ways.
UserPatches read_patches(const Strings& names);
// One for each commit of `tree` since `base`, and one for what is not yet committed.
UserPatches patches_since(const fs::path& tree, const std::string& base);
// What takes `patches` out again.
UserPatches reversed(UserPatches patches);

}  // namespace rdmalab
