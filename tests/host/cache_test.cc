// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>

#include <csignal>
#include <future>

#include "host/tool.h"
#include "kernel/tree.h"

namespace rdmalab {
namespace {

class CacheTest : public WithFolder {
 protected:
  // Runs `work`, which must get itself killed, in a process of its own.
  static void killed_during(const std::function<void()>& work) {
    if (fork() == 0) {
      work();
      _exit(0);
    }
    int status = 0;
    wait(&status);
    ASSERT_TRUE(WIFSIGNALED(status));
  }

  static Cache::Work writing(const std::string& name, bool then_die = false) {
    return [=](const Cache::Workplace& place) {
      write_file(place.folder / name, name);
      if (then_die) raise(SIGKILL);
    };
  }

  fs::path location = scratch.path() / "cache";
};

TEST_F(CacheTest, ManyRunsFillAnEntryOnce) {
  std::atomic<int> fills = 0;
  std::vector<std::future<std::string>> runs(8);
  for (auto& run : runs) {
    run = std::async(std::launch::async, [&] {
      return read_file(Cache(location).entry("sets/a", [&](const auto& place) {
        ++fills;
        writing("file")(place);
      }) / "file");
    });
  }

  for (auto& run : runs) EXPECT_EQ(run.get(), "file");
  EXPECT_EQ(fills, 1);
}

TEST_F(CacheTest, EntryOfAKilledRunIsMadeAgain) {
  killed_during([&] { Cache(location).entry("sets/a", writing("half", true)); });

  const fs::path entry = Cache(location).entry("sets/a", writing("whole"));

  EXPECT_TRUE(fs::exists(entry / "whole"));
  EXPECT_FALSE(fs::exists(entry / "half"));
}

TEST_F(CacheTest, KilledUpdateLosesOnlyWhatItWrote) {
  Cache(location).update("work/a", writing("old"));
  fs::last_write_time(location / "work/a/old",
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  killed_during([&] { Cache(location).update("work/a", writing("half", true)); });

  Cache(location).update("work/a", writing("new"));

  EXPECT_THAT(files_below(location / "work/a"), testing::ElementsAre("new", "old"));
}

TEST_F(CacheTest, PruningAndCleaningSpareWhatIsInUse) {
  Cache user(location);
  const fs::path used = user.entry("sets/used", writing("file"));
  const fs::path idle = Cache(location).entry("sets/idle", writing("file"));

  Cache(location).prune("sets", 0);

  EXPECT_TRUE(fs::exists(used));
  EXPECT_FALSE(fs::exists(idle));
  EXPECT_THAT(error_of([&] { Cache(location).clear(); }), HasSubstr("another rdmalab"));
  user.clear();
  EXPECT_FALSE(fs::exists(used));
}

TEST_F(CacheTest, AwkwardPathGetsAPlainStandIn) {
  const fs::path root = Cache(folder).root();

  EXPECT_THAT(root.string(), testing::MatchesRegex("[A-Za-z0-9/._-]+"));
  EXPECT_EQ(Cache(folder).root(), root);
  fs::remove_all(root);
  const fs::path replacement = Cache(folder).root();
  EXPECT_TRUE(fs::is_directory(replacement));
  fs::remove_all(replacement);
}

TEST_F(CacheTest, MirrorOfATreeHasItsSourcesAndFollowsChanges) {
  for (const char* name : {"a.c", "a.o", ".a.o.cmd", "table.h", ".table.h.cmd", ".config",
                           ".git/HEAD", "include/config/X", "lib/b.c"}) {
    write(name, "text");
  }
  mirror_sources(folder, location);
  EXPECT_THAT(files_below(location), testing::ElementsAre("a.c", "lib/b.c"));

  fs::rename(folder / "a.c", folder / "c.c");
  mirror_sources(folder, location);

  EXPECT_FALSE(fs::is_symlink(location / "a.c"));
  EXPECT_EQ(read_file(location / "c.c"), "text");
}

}  // namespace
}  // namespace rdmalab
