// SPDX-License-Identifier: GPL-2.0
#include "report/backport.h"
#include "base/codec.h"
#include "base/step.h"
#include "cli/commands.h"

namespace rdmalab::cli {
namespace {

fs::path absolute_or_none(const std::string& path) {
  return path.empty() ? fs::path() : fs::absolute(path);
}

struct BackportOptions {
  std::string tree, format_patch, upstream, vulns;
  Strings features, commits, patch_files, paths;
  bool keep_abi = false, build = false, allow_unbuilt = false, sign_off = false, json = false;
  bool dry_run = false, resolve = false, resume = false, skip = false, abort = false;

  void add_to(CLI::App& app) {
    option(app, "--tree", "DIR", tree, "The top of the tree")->required();
    option(app, "--feature", "NAME", features,
           "A feature or an extra; by default the five features");
    app.add_flag("--keep-abi", keep_abi, "Include the shim that keeps the CRCs");
    option(app, "--upstream", "GIT", upstream, "The clone that has the commits")
        ->excludes("--feature", "--keep-abi");
    app.add_option("COMMIT", commits, "Commits, ranges or CVEs to pick")
        ->type_name("")
        ->needs("--upstream");
    option(app, "--patch", "FILE", patch_files, "Commit diffs, mails or series")
        ->allow_extra_args()
        ->excludes("--feature", "--keep-abi", "COMMIT");
    option(app, "--vulns", "DIR", vulns, "A checkout of the kernel's records of CVEs")
        ->excludes("--feature", "--keep-abi");
    app.add_flag("--build", build, "Compile each commit first, and compare the CRCs");
    app.add_flag("--allow-unbuilt", allow_unbuilt, "Commit although some files are not compiled");
    app.add_flag("--signoff", sign_off, "Add your Signed-off-by");
    auto& mode = *app.add_option_group("Mode")->require_option(0, 1);
    mode.add_flag("--dry-run", dry_run, "Only say what would happen");
    option(mode, "--format-patch", "DIR", format_patch, "Only write files for git am");
    mode.add_flag("--resolve", resolve, "Stop at a conflict, for you to resolve");
    mode.add_flag("--continue", resume, "Go on after resolving a conflict");
    mode.add_flag("--skip", skip, "Go on without the pick that conflicts");
    mode.add_flag("--abort", abort, "Undo a backport that has stopped");
    option(mode, "--missing-fixes", "PATH", paths, "Only list upstream's fixes that the tree lacks")
        ->allow_extra_args();
    json_flag(app, json);
  }

  int list_missing_fixes(const Git& git) const {
    if (upstream.empty() || has_picks() || build || sign_off)
      throw Error("--missing-fixes goes with --tree, --upstream and --vulns alone");
    const Lacking lacking = missing_fixes(Draft(git, upstream), Vulns(vulns), paths);
    print(json, lacking_json(lacking, !vulns.empty()), lacking_text(lacking));
    if (lacking.fixes.empty() && lacking.prerequisites.empty())
      progress("the tree lacks no fix that upstream has for " + join(paths, ", "));
    return 0;
  }

  bool has_picks() const { return !commits.empty() || !patch_files.empty(); }

  // Also tells the user what to do next, and returns the status.
  int report(const Backport& backport) const {
    print(json, backport_json(backport), backport_text(backport));
    const auto failed = std::ranges::find_if(backport.picks, &Pick::has_failed);
    if (failed == backport.picks.end()) return 0;
    fflush(stdout);
    progress(
        failed->is_broken() ? "nothing was committed"
        : backport.stopped
            ? fmt::format("stopped at {}. Edit the marked places, and run again with "
                          "--continue; --abort undoes it all",
                          printable(failed->patch.name))
            : "the tree is unchanged; to resolve the conflict in it, run again with --resolve");
    return kExitFailed;
  }

  int run() const {
    const Git git(tree);
    const BackportSettings settings{absolute_or_none(upstream),
                                    absolute_or_none(vulns),
                                    sign_off,
                                    build,
                                    keep_abi,
                                    allow_unbuilt};
    if ((resume || skip || abort) && (has_picks() || !features.empty() || keep_abi))
      throw Error("a backport that has stopped keeps its own picks; name no others");
    if (abort) return abort_backport(git), 0;
    if (resume || skip) return report(continue_backport(git, settings, skip));
    if (allow_unbuilt && !build) throw Error("--allow-unbuilt goes with --build");
    if (!paths.empty()) return list_missing_fixes(git);
    if (!has_picks() && !(upstream.empty() && vulns.empty()))
      throw Error("name what to pick, as in \"--upstream GIT COMMIT\" or \"--patch FILE\"");
    PickSources sources{commits, read_patches(patch_files)};
    if (!has_picks()) sources.ours = patches_for(features, keep_abi);
    return report(begin_backport(git, sources, settings, {dry_run, resolve, format_patch}));
  }
};

}  // namespace

const Subcommand kBackport = {"backport",
                              "Commit upstream's fixes, or the features, to your git tree",
                              action_of<BackportOptions>};

}  // namespace rdmalab::cli
