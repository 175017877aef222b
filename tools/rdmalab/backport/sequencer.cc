// SPDX-License-Identifier: GPL-2.0
#include "backport/sequencer.h"

#include <span>

#include "backport/builds.h"
#include "backport/carrier.h"
#include "backport/patch_files.h"
#include "backport/prerequisites.h"
#include "backport/resolution.h"
#include "base/step.h"
#include "kernel/kernel.h"

namespace rdmalab {
namespace {

using State = Pick::State;

// Our own patches need none.
History history_for(const Draft& draft, const Picks& picks) {
  if (picks.empty() || picks[0].source == Pick::Source::kOurs) return History(draft);
  Strings wanted = each(picks, &Pick::upstream);
  std::erase(wanted, "");
  return {draft, wanted};
}

class Sequencer {
 public:
  // `start` has the branch, the origin and the settings, and HEAD as `reached`.
  Sequencer(const Checkout& checkout, const Draft& draft, const Vulns& vulns, Stop start, Mode mode)
      : checkout_(checkout),
        draft_(draft),
        vulns_(vulns),
        start_(std::move(start)),
        mode_(std::move(mode)) {}

  // The first pick is the one that had stopped.
  void take(const Resolution& resolution, bool skip) {
    in_files_ = resolution;
    Pick& pick = done_.picks.emplace_back(start_.picks[0]);
    pick.cves = vulns_.fixed_by(identity_of(draft_, pick).ids());
    if (skip) {
      pick.state = State::kDropped;
    } else if (resolution.tree == tree_) {
      pick.commit = head_;
    } else {
      commit(pick, resolution.tree);
    }
  }

  Backport run() {
    const std::string first_tip = tip_, first_tree = tree_;
    const size_t first = done_.picks.size();
    while (done_.picks.size() < start_.picks.size() && !(mode_.resolve && conflict_))
      try_pick(done_.picks.emplace_back(start_.picks[done_.picks.size()]));
    if (!conflict_ && tip_ != first_tip && tree_ == first_tree) {
      progress("together these picks change nothing, so there is nothing to commit");
      tip_ = first_tip;
      for (Pick& pick : std::span(done_.picks).subspan(first)) {
        if (pick.state != State::kApplies) continue;
        pick.state = State::kPresent;
        pick.commit = pick.claimant = "";
      }
    }
    if (!history_.commits().empty()) compare_with_upstream();

    if (conflict_ && !mode_.resolve) return done_;
    done_.built = start_.settings.build && tip_ != start_.reached;
    const bool keep_abi = start_.settings.keep_abi;
    // A stop may have come between a patch and its shim.
    if (done_.built)
      build_picks(draft_, keep_abi ? start_.origin : start_.reached, done_.picks, start_.settings);
    if (mode_.dry_run || std::ranges::any_of(done_.picks, &Pick::is_broken)) return done_;
    if (mode_.format_patch.empty()) {
      land();
    } else {
      write_patch_files(draft_, head_, tip_, done_.picks, mode_.format_patch);
    }
    return done_;
  }

 private:
  void try_pick(Pick& pick) {
    const Merge merge = merge_pick(draft_, tree_, pick);
    const Commit change = identity_of(draft_, pick);
    pick.cves = vulns_.fixed_by(change.ids());
    const Commit* copy = nullptr;
    if (merge.conflicts() && !pick.patch.reverse) copy = explain_conflict(history_, change, tip_);
    if (!merge.conflicts() && change.patch != nullptr)
      copy = earlier_application(history_, change, tip_);
    const bool is_present = copy != nullptr || merge.gives(tree_);
    if (copy == nullptr) copy = claimant_of(history_, change);
    const std::string claimant = copy != nullptr && copy->on_branch ? copy->id : "";

    if (is_present) {
      pick.state = merge.is_needless ? State::kNeedless : State::kPresent;
      pick.commit = claimant;
    } else if (!merge.conflicts()) {
      std::ranges::for_each(merge.notes, progress);
      pick.claimant = claimant;
      commit(pick, merge.tree);
    } else {
      pick.state = State::kConflicts;
      pick.places = merge.places;
      pick.hunks = merge.hunks;
      if (!pick.upstream.empty()) find_prerequisites(history_, tree_, pick);
      conflict_ = merge;
    }
  }

  void commit(Pick& pick, const std::string& tree) {
    // A dry run needs no name.
    Git git = mode_.dry_run ? draft_.git() : draft_.as_user();
    std::string message = pick.message();
    if (start_.settings.sign_off) {
      message = draft_.git().output(
          {"interpret-trailers", "--no-divider", "--if-exists=addIfDifferentNeighbor", "--trailer",
           "Signed-off-by: " + git.committer()},
          message);
    }
    const UserPatch& patch = pick.patch;
    if (!patch.email.empty() || !patch.author.empty()) {
      git = git.with("GIT_AUTHOR_NAME", patch.author.empty() ? patch.email : patch.author)
                .with("GIT_AUTHOR_EMAIL", patch.email);
    }
    if (!patch.date.empty()) git = git.with("GIT_AUTHOR_DATE", patch.date);
    pick.commit = tip_ =
        git.run({"commit-tree", signs_ ? "-S" : "--no-gpg-sign", "-p", tip_, tree}, message);
    tree_ = tree;
    history_.add_drafted(tip_, message);
  }

  void compare_with_upstream() {
    Strings pairs;
    for (Pick& pick : done_.picks) {
      for (Related& one : pick.prerequisites) one.cves = vulns_.fixed_by({one.id});
      if (pick.state == State::kApplies && !pick.upstream.empty())
        append(pairs, {pick.upstream, pick.commit});
    }
    auto patch_ids = draft_.patch_ids(pairs);
    for (Pick& pick : done_.picks) {
      if (pick.state != State::kApplies || pick.upstream.empty() ||
          patch_ids[pick.upstream] == patch_ids[pick.commit])
        continue;
      pick.range_diff = draft_.git()
                            .attempt({"range-diff", "--creation-factor=9999", pick.upstream + "^!",
                                      pick.commit + "^!"})
                            .out;
    }
    Picks all = done_.picks;
    all.insert(all.end(), start_.picks.begin() + std::ssize(all), start_.picks.end());
    done_.lacking = later_fixes(history_, vulns_, all, tip_);
  }

  void land() {
    // The user's own commits at a stop are not for --abort to rewind.
    Stop next{start_.branch, head_ == start_.reached ? start_.origin : head_, tip_,
              start_.settings};
    if (conflict_) {
      next.picks.assign(start_.picks.begin() + std::ssize(done_.picks) - 1, start_.picks.end());
      next.conflict = *conflict_;
      next.files = conflict_->files;
      append(next.files, draft_.files_between(tree_, conflict_->tree));
    }
    if (conflict_ || tip_ != head_ || checkout_.has_stop())
      checkout_.move(draft_, head_, in_files_, next);
    done_.committed = true;
    done_.stopped = conflict_.has_value();
  }

  const Checkout& checkout_;
  const Draft& draft_;
  const Vulns& vulns_;
  const Stop start_;
  const Mode mode_;
  const std::string head_ = draft_.tree().head();
  // git commit-tree does not read this setting.
  const bool signs_ =
      !mode_.dry_run && mode_.format_patch.empty() &&
      draft_.tree().run({"config", "--bool", "--default=false", "commit.gpgSign"}) == "true";
  History history_ = history_for(draft_, start_.picks);
  std::string tip_ = head_, tree_ = draft_.tree_of(head_);
  Resolution in_files_{tree_};
  std::optional<Merge> conflict_;
  Backport done_{.picks = {}, .knows_cves = !vulns_.all().empty()};
};

Backport with_clones(const Git& tree, const BackportSettings& settings, auto work) {
  const Draft draft(tree, settings.upstream);
  const Vulns vulns(settings.vulns);
  try {
    return work(draft, vulns);
  } catch (const Error& error) {
    // A partial clone is the likely cause of any error of git's.
    if (std::string_view(error.what()).starts_with("git ")) draft.check_whole();
    throw;
  }
}

Stop stop_in(const Checkout& checkout) {
  if (!checkout.has_stop())
    throw Error("no backport has stopped in {}", checkout.git().tree().string());
  if (std::optional<Stop> stop = checkout.stop()) return *stop;
  throw Error("the record of the backport that has stopped cannot be read; --abort forgets it");
}

}  // namespace

Backport begin_backport(const Git& tree, const PickSources& sources,
                        const BackportSettings& settings, const Mode& mode) {
  const Checkout checkout(tree);
  if (const std::optional<Stop> stop = checkout.stop(); stop && stop->picks.empty())
    checkout.forget_stop();
  if (checkout.has_stop())
    throw Error("a backport has stopped at a conflict in {}; use --continue or --abort",
                tree.tree().string());
  const bool is_ours = sources.revisions.empty() && sources.patches.empty();
  if (is_ours) check_source(tree.tree());
  checkout.check_idle();
  if (const Strings edited = checkout.edited_files(); !edited.empty()) {
    throw Error("{} has uncommitted changes ({}{}); commit or stash them first",
                tree.tree().string(), edited[0],
                edited.size() > 1 ? fmt::format(" and {} more", edited.size() - 1) : "");
  }
  if (!mode.dry_run) tree.committer();

  return with_clones(tree, settings, [&](const Draft& draft, const Vulns& vulns) {
    const Picks picks = is_ours                   ? picks_of(sources.ours)
                        : sources.patches.empty() ? picks_of(draft, sources.revisions, vulns)
                                                  : picks_of(draft, sources.patches);
    const Stop start{tree.branch(), tree.head(), tree.head(), settings, picks};
    return Sequencer(checkout, draft, vulns, start, mode).run();
  });
}

Backport continue_backport(const Git& tree, const BackportSettings& more, bool skip) {
  const Checkout checkout(tree);
  Stop stop = stop_in(checkout);
  if (stop.picks.empty()) {
    checkout.forget_stop();
    if (stop.reached == stop.origin) throw Error("the backport was already aborted");
    progress("all picks were already committed");
    return {};
  }
  check_still_at(tree, stop);
  checkout.check_idle();
  if (skip && stop.picks[0].source == Pick::Source::kOurs)
    throw Error("other patches build on {}; use --abort, and choose with --feature",
                stop.picks[0].patch.name);
  tree.committer();
  BackportSettings& settings = stop.settings;
  if (!more.upstream.empty()) settings.upstream = more.upstream;
  if (!more.vulns.empty()) settings.vulns = more.vulns;
  settings.sign_off |= more.sign_off;
  settings.build |= more.build;
  settings.allow_unbuilt |= more.allow_unbuilt;

  return with_clones(tree, settings, [&](const Draft& draft, const Vulns& vulns) {
    const Resolution resolution =
        skip ? read_attempt(checkout, draft, stop) : read_resolution(checkout, draft, stop);
    Sequencer sequencer(checkout, draft, vulns, stop, {.resolve = true});
    sequencer.take(resolution, skip);
    Backport done = sequencer.run();
    if (const Strings left = checkout.edited_files();
        done.committed && !done.stopped && !left.empty())
      progress("these edits are no part of the backport, and stay uncommitted: " +
               join(left, ", "));
    return done;
  });
}

void abort_backport(const Git& tree) {
  const Checkout checkout(tree);
  if (checkout.was_interrupted() && !checkout.has_stop()) return;
  if (checkout.has_stop() && !checkout.stop()) {
    checkout.forget_stop();
    throw Error(
        "the record of the backport cannot be read, so it is forgotten and nothing was rewound");
  }
  const Stop stop = stop_in(checkout);
  const std::string head = tree.head();
  if (tree.branch() != stop.branch || head != stop.reached) {
    checkout.forget_stop();
    if (tree.branch() == stop.branch && head == stop.origin) return;
    throw Error(
        "HEAD has moved since the conflict, so nothing was rewound; the backport began on {} at {}",
        stop.branch, stop.origin);
  }
  checkout.check_idle();
  const Draft draft(tree, {});
  const Resolution attempt = read_attempt(checkout, draft, stop);
  checkout.move(draft, head, attempt, {stop.branch, stop.origin, stop.origin});
  if (!attempt.taken.empty())
    progress(fmt::format("\"git diff {} {}\" shows the resolution that was thrown away",
                         short_id(head), short_id(attempt.tree)));
}

}  // namespace rdmalab
