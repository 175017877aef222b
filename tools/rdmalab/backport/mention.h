// SPDX-License-Identifier: GPL-2.0
// What a commit's message says of other commits.
#pragma once

#include "base/text.h"

namespace rdmalab {

struct Mention {
  enum class Kind {
    kCopyOf,  // it claims to be a backport of that commit
    kFixes,
    kReverts,
    kMayRevert,  // in part, or in words that git does not use
    kRevertsTo,  // the parent of a reverted merge whose side stays
    kNeeds,
    kForStable,  // of no commit: it asks for a backport
  };

  Kind kind;
  std::string id = {};       // in lower case, and perhaps abbreviated; a fix may give none
  std::string subject = {};  // if a fix quotes it

  bool is_revert() const { return kind == Kind::kReverts || kind == Kind::kMayRevert; }
};

using Mentions = std::vector<Mention>;

Mentions mentions_in(std::string_view message);
Strings ids_of(const Mentions& mentions, Mention::Kind kind);

// Without what a vendor puts before it, such as "BACKPORT: ".
std::string_view bare_subject(std::string_view subject);

// Whether one is the other, or an abbreviation of it.
inline bool is_same_id(std::string_view one, std::string_view other) {
  return !one.empty() && !other.empty() && (one.starts_with(other) || other.starts_with(one));
}

inline constexpr size_t kShortestId = 7;

}  // namespace rdmalab
