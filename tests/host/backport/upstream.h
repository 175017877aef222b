// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/git.h"
#include "base/json.h"
#include "host/git_tree.h"

namespace rdmalab {

using testing::ElementsAre;
using testing::IsEmpty;

// The tree starts as upstream does. Upstream's later commits are in no repository but its own.
class WithUpstream : public WithGitTree {
 protected:
  WithUpstream() {
    std::string text;
    for (int i = 0; i < 200; ++i) text += fmt::format("line {};\n", i);
    for (const char* file : {"sw/a.c", "sw/b.c", "hw/c.c"})
      write(file, replace_all(text, "line", file));
    start_history();
    git({"clone", "-q", "-c", "user.name=An Author", "-c", "user.email=author@example.org", ".",
         upstream});
    up({"remote", "remove", "origin"});
  }

  std::string up(Strings arguments) const {
    arguments.insert(arguments.begin(), {"-C", upstream});
    return git(arguments);
  }

  // A commit of upstream, and its id. An edit is "FILE|OLD|NEW".
  std::string change(const std::string& message, const Strings& edits) const {
    return commit_in(upstream, message, edits);
  }

  // The same in the tree.
  std::string own(const std::string& message, const Strings& edits) const {
    return commit_in(folder, message, edits);
  }

  void pull() const { git({"pull", "-q", "--no-rebase", "--no-edit", upstream}); }

  // As git cherry-pick does, which records no id.
  std::string copy(const std::string& id) const {
    git({"fetch", "-q", upstream});
    git({"cherry-pick", id});
    return head();
  }

  std::string head() const { return git({"rev-parse", "HEAD"}); }
  std::string text(const std::string& file) const { return read_file(folder / file); }

  static std::string fixes(const std::string& id) {
    return "\n\nFixes: " + short_id(id) + " (\"x\")";
  }

  Output pick(Strings options) const {
    options.insert(options.begin(), {"--upstream", upstream});
    return backport(options);
  }

  Json report(Strings options) const {
    options.insert(options.begin(), "--json");
    const Output output = pick(options);
    EXPECT_NE(output.status, kExitLabError) << output.err;
    return Json::parse(output.out);
  }

  Strings listed(const Strings& options, const char* list, const char* field = "subject") const {
    const Json json = report(options);
    Strings values;
    for (const Json& item : json.at(list)) values.push_back(item.at(field));
    return values;
  }

  Strings results(const Strings& options) const { return listed(options, "patches", "result"); }
  Strings missing(const std::string& path = "sw") const {
    return listed({"--missing-fixes", path}, "later_fixes");
  }

  // All that a failure must leave as it was: the branch, the index and the files.
  std::string state() const {
    return output_of(isolated(
        {.argv = {"sh", "-c",
                  "git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -s; "
                  "git --no-optional-locks status --porcelain --ignored -uall; "
                  "git --no-optional-locks diff HEAD; find . -name .git -prune -o -print | sort"},
         .cwd = folder}));
  }

  const fs::path upstream = scratch.path() / "up:stream";

 private:
  std::string commit_in(const fs::path& tree, const std::string& message,
                        const Strings& edits) const {
    for (const std::string& edit : edits) {
      Strings part = split(edit, '|');
      part.resize(3);
      const std::string old = part[1].empty() ? "" : read_file(tree / part[0]);
      EXPECT_THAT(old, HasSubstr(part[1]));
      put_file(tree / part[0], part[1].empty() ? part[2] : replace_all(old, part[1], part[2]));
    }
    git({"-C", tree, "add", "-A"});
    git({"-C", tree, "commit", "-qm", message, "--allow-empty", "--date=2020-02-02T10:00:00+0530"});
    return git({"-C", tree, "rev-parse", "HEAD"});
  }
};

}  // namespace rdmalab
