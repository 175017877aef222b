// SPDX-License-Identifier: GPL-2.0
// The commits are drafted among scratch objects. The user's tree moves once, at the end.

#include "base/json.h"
#include "series/pick.h"
#include "series/stop.h"

namespace rdmalab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileDiff, text, hunks, paths, strip, is_text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UserPatch, name, files, reverse, subject, body, author, email,
                                   date, commit)

namespace {

class Picking {
 public:
  Picking(const Git& tree, const PickOptions& options)
      : history(tree, options.upstream),
        tree_(tree),
        options_(options),
        merger_(history),
        tip_(tree.head()) {}

  // The index has what the user made of `pick`, unless the user has committed that since `base`.
  void take_resolution(Pick pick, const std::string& base) {
    const std::string tree = tree_.run({"write-tree"});
    if (tree != tree_of_tip()) tip_ = merger_.commit(pick, tree, tip_, options_.sign_off);
    if (tip_ == base) pick.state = Pick::State::kDropped;
    if (tip_ != base) record(pick);
    resolved_ = tip_;
    done_.picks.push_back(pick);
  }

  Picked run(const Picks& picks, const std::string& origin, const std::string& base,
             BuildPicks build) {
    size_t next = 0;
    while (next < picks.size() && !(options_.resolve && conflict_)) draft(picks[next++]);
    Strings commits;
    for (const Picks& some : {done_.picks, picks}) append(commits, each(some, &Pick::upstream));
    std::erase(commits, "");
    done_.later_fixes = history.later_fixes(commits);

    if (conflict_ && !options_.resolve) return done_;
    done_.built = options_.build && tip_ != base;
    if (done_.built) build(tree_.tree(), history, base, done_.picks);
    const auto is_broken = [](const Pick& pick) { return !pick.build_error.empty(); };
    if (options_.dry_run || std::ranges::any_of(done_.picks, is_broken)) return done_;
    if (!options_.format_patch.empty()) {
      fs::create_directories(options_.format_patch);
      history.git().run({"format-patch", "--no-signoff", "-o", fs::absolute(options_.format_patch),
                         base + ".." + tip_});
      return done_;
    }
    land();
    done_.committed = true;
    done_.stopped = conflict_.has_value();
    if (conflict_) stop(origin, {picks.begin() + static_cast<long>(next) - 1, picks.end()});
    return done_;
  }

  History history;

 private:
  std::string tree_of_tip() const { return history.git().run({"rev-parse", tip_ + "^{tree}"}); }

  std::string carrier_of(const Pick& pick) {
    if (pick.patch.files.empty()) return history.carrier(pick.upstream);
    Strings ids = upstream_ids(pick.patch.body), files;
    if (!pick.patch.commit.empty()) ids.push_back(pick.patch.commit);
    for (const FileDiff& file : pick.patch.files) append(files, file.paths);
    return pick.patch.reverse ? "" : history.carrier(ids, pick.patch.id(), files);
  }

  void draft(Pick pick) {
    const std::string tree = tree_of_tip();
    // An earlier pick may be the revert of what the tree has.
    pick.commit = carrier_of(pick);
    const bool is_reverted =
        !pick.commit.empty() && std::ranges::any_of(done_.picks, [&](const Pick& earlier) {
          return earlier.state == Pick::State::kApplies &&
                 contains(earlier.patch.body, "This reverts commit");
        });
    Merger::Merge merge{tree};
    if (pick.commit.empty() || is_reverted)
      merge = pick.patch.files.empty() ? merger_.merge(tree, pick.upstream)
                                       : merger_.apply(tree, pick.patch);

    if (merge.places.empty() ? merge.tree == tree : !pick.commit.empty()) {
      pick.state = Pick::State::kPresent;
    } else if (merge.places.empty()) {
      tip_ = merger_.commit(pick, merge.tree, tip_, options_.sign_off);
      record(pick);
    } else {
      pick.state = Pick::State::kConflicts;
      pick.places = merge.places;
      if (!pick.upstream.empty() && !merger_.merge(tree, pick.upstream).places.empty())
        find_prerequisites(history, merger_, tree, pick);
      conflict_ = merge;
    }
    done_.picks.push_back(pick);
  }

  void record(Pick& pick) const {
    pick.commit = tip_;
    if (pick.upstream.empty() || history.patch_id(pick.upstream) == history.patch_id(tip_) ||
        history.git().field(pick.upstream, "%P").empty())
      return;
    pick.range_diff =
        history.git().output({"range-diff", "--no-color", "--no-notes", "--creation-factor=9999",
                              pick.upstream + "^!", tip_ + "^!"});
  }

  void land() {
    const std::string target = conflict_ ? merger_.wrap(conflict_->tree, tip_) : tip_;
    std::string wanted = fmt::format("{}\n^{}\n", target, tree_.head());
    const Strings stages = split(conflict_ ? conflict_->stages : "", '\0');
    for (const std::string& stage : stages) wanted += words(stage).at(1) + "\n";
    tree_.run({"unpack-objects", "-q"},
              history.git().output({"pack-objects", "-q", "--revs", "--stdout"}, wanted));

    const Git git = tree_.with("GIT_REFLOG_ACTION", "rdmalab backport");
    const std::string head = git.head();
    if (!resolved_.empty()) git.run({"update-ref", "HEAD", resolved_});
    const Output moved = git.attempt({"merge", "--ff-only", "--no-overwrite-ignore",
                                      "--no-verify-signatures", "--quiet", target});
    if (moved.status != 0) {
      git.run({"update-ref", "HEAD", head});
      throw Error("git cannot move the tree, so it is as it was: {}", trim(moved.err));
    }
    fs::remove(Stop::file(tree_));
    if (conflict_) git.run({"update-ref", "HEAD", tip_});
  }

  void stop(const std::string& origin, const Picks& rest) const {
    nlohmann::json saved = {{"upstream", history.upstream() ? history.upstream()->tree() : ""},
                            {"build", options_.build}};
    for (const Pick& pick : rest)
      saved["picks"].push_back({{"upstream", pick.upstream}, {"patch", pick.patch}});
    // Unlike JSON, CBOR takes a diff in any encoding.
    std::string bytes;
    nlohmann::json::to_cbor(saved, bytes);
    Stop{origin, tip_, options_.sign_off, {}, bytes}.write(tree_);

    // The index as git itself leaves it, for git status and git mergetool.
    const Merger::Merge& merge = conflict_.value();
    std::string entries;
    for (const std::string& file : merge.files)
      entries += fmt::format("0 {}\t{}{}", std::string(tip_.size(), '0'), file, '\0');
    tree_.run({"update-index", "-z", "--index-info"}, entries + merge.stages);
    for (const std::string& file : merge.files) tree_.attempt({"checkout", "--merge", "--", file});
  }

  const Git& tree_;
  const PickOptions& options_;
  Merger merger_;
  std::string tip_, resolved_;
  std::optional<Merger::Merge> conflict_;
  Picked done_;
};

void check_resolved(const Git& tree, const std::string& base) {
  Strings search = {"grep", "-lE", "^(<{7}|>{7})( |$)", "--"};
  const Strings files =
      split(tree.output({"diff", "--name-only", "--no-renames", "-z", base, "--"}), '\0');
  append(search, files);
  if (const Strings marked = lines(files.empty() ? "" : tree.attempt(search).out); !marked.empty())
    throw Error("there are still conflict markers in {}", join(marked, ", "));
  // No marker shows that one side has removed a file.
  for (const std::string& line :
       lines(tree.output({"status", "--porcelain", "--untracked-files=no"}))) {
    if (contains(words("DU UD AU UA DD"), line.substr(0, 2)))
      throw Error("only one side has {}; choose with \"git add\" or \"git rm\"", line.substr(3));
  }
}

}  // namespace

Picked pick_into(const Git& tree, const PickOptions& options, const Strings& revisions,
                 const UserPatches& patches, BuildPicks build) {
  Stop::check_none(tree);
  tree.check_clean();
  if (!options.dry_run) tree.committer();
  Picking picking(tree, options);
  const Picks picks =
      patches.empty() ? picks_of(picking.history, revisions) : picks_of(picking.history, patches);
  return picking.run(picks, tree.head(), tree.head(), build);
}

bool has_stopped_picks(const Git& tree) {
  return !Stop::read(tree).picks.empty();
}

Picked resume_picks(const Git& tree, bool with_build, BuildPicks build) {
  const Stop stop = Stop::read(tree);
  const auto saved = nlohmann::json::from_cbor(stop.picks, true, false);
  if (!saved.contains("picks"))
    throw Error("{} is damaged; use --abort", Stop::file(tree).string());
  check_resolved(tree, stop.reached);
  tree.committer();
  Picks picks;
  for (const auto& pick : saved["picks"]) picks.push_back({pick.at("upstream"), pick.at("patch")});
  const PickOptions options{.upstream = saved.value("upstream", ""),
                            .sign_off = stop.sign_off,
                            .build = with_build || saved.value("build", false),
                            .resolve = true};
  Picking picking(tree, options);
  tree.run({"add", "--update"});
  picking.take_resolution(picks[0], stop.reached);
  return picking.run({picks.begin() + 1, picks.end()}, stop.origin, stop.reached, build);
}

}  // namespace rdmalab
