// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <deque>
#include <unordered_map>

#include "backport/draft.h"
#include "backport/mention.h"
#include "series/user_patch.h"

namespace rdmalab {

// One of a history, or a pick, which may have no id.
struct Commit {
  std::string id, subject;
  Mentions mentions = {};
  const UserPatch* patch = nullptr;  // its diff, unless git has that
  int64_t age = 0;                   // a parent's is greater than its child's
  bool is_merge = false;
  bool on_branch = false;
  bool in_tree = false;  // on the branch, or in the release that a tree without history is of
  bool in_upstream = false;

  Strings claims() const { return ids_of(mentions, Mention::Kind::kCopyOf); }
  // Those, and its own id.
  Strings ids() const;
};

using Commits = std::vector<const Commit*>;

// Commits by ids, either of which may be abbreviated.
class CommitIndex {
 public:
  void add(const std::string& id, const Commit& commit);
  Commits find(const std::string& id) const;

 private:
  // By the first digits, as a number
  std::unordered_multimap<int64_t, std::pair<std::string_view, const Commit*>> entries_;
  std::deque<std::string> ids_;  // those that are not the commits' own
};

// The histories of the user's tree and of upstream, each read once. It knows what their messages
// say, which explains a conflict and leads to later fixes. It does not know what the tree has.
class History {
 public:
  // An empty one.
  explicit History(const Draft& draft) : draft_(draft), tree_tips_{draft.tree().head()} {}
  // Upstream is its HEAD, unless that lacks one of `wanted` or is the tree's own.
  History(const Draft& draft, const Strings& wanted);

  const Draft& draft() const { return draft_; }
  // The newest come first.
  const std::deque<Commit>& commits() const { return commits_; }
  const Strings& tree_tips() const { return tree_tips_; }
  const Strings& upstream_tips() const { return upstream_tips_; }
  // The newest commit that both have. Null if they have none.
  const Commit* shared() const { return shared_; }

  Commits named(const std::string& id) const { return by_id_.find(id); }
  Commits titled(const std::string& subject) const;
  Commits claiming(const std::string& id) const { return by_claim_.find(id); }

  // Takes note of what a commit reverts that this run has drafted.
  void add_drafted(const std::string& id, const std::string& message);

  // In doubt, a fix is taken to be reverted, and the cause of a bug to be still there.
  enum class Doubt { kLacks, kHas };
  bool is_reverted(const Commit& commit, Doubt doubt) const;
  // The tree's commits that are or claim that commit, and are not reverted.
  Commits carriers(const std::string& id, Doubt doubt = Doubt::kLacks) const;

 private:
  void read(const std::string& release);
  void note_reverts(const Commit& revert);

  const Draft& draft_;
  Strings tree_tips_, upstream_tips_;
  std::deque<Commit> commits_, drafted_;
  const Commit* shared_ = nullptr;
  CommitIndex by_id_, by_claim_;
  std::unordered_multimap<std::string_view, const Commit*> by_subject_;
  // The tree's reverts by what they revert: those that are beyond doubt, and all.
  CommitIndex sure_reverts_, reverts_;
};

}  // namespace rdmalab
