// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <functional>
#include <mutex>

#include "base/step.h"

namespace rdmalab {

// Downloads and builds. Any number of runs may use it at once, and be killed at any point. Its
// links are relative, so it can be copied.
class Cache {
 public:
  // Its lock is held while the folder is being filled.
  struct BuildDir {
    fs::path folder;
    fs::path log;
    Fd lock;

    Step step(std::string title) const { return {std::move(title), log, lock.get()}; }
  };
  using Work = std::function<void(const BuildDir&)>;

  static fs::path default_location();
  explicit Cache(const fs::path& location = default_location());

  // Its path has nothing in it that Kbuild would trip over.
  const fs::path& root() const { return root_; }

  // The folder `name`, such as "sets/6.1-0123", which `fill` makes once, and again if it is
  // damaged.
  fs::path entry(const fs::path& name, const Work& fill);
  // The same if it is there, or else an empty path.
  fs::path find(const fs::path& name);
  // Makes an entry count as missing.
  void discard(const fs::path& name);
  // Removes all but the `keep` last used entries of a kind, unless a run is using them.
  void prune(const fs::path& kind, size_t keep);

  // A folder that lasts, for incremental builds. Whatever an interrupted run wrote there is gone.
  BuildDir workspace(const fs::path& name);
  // Does `work` in such a folder, so that what it writes is kept.
  static void update(const BuildDir& workspace, const Work& work);

  // Removes everything, and returns how many bytes that was. Refuses while others use the cache.
  uintmax_t clear();

 private:
  BuildDir lock_dir(const fs::path& name);
  fs::path beside(const char* kind, const fs::path& name) const {
    return root_ / kind / replace_all(name, "/", "-");
  }

  fs::path root_;
  Fd in_use_;
  std::mutex mutex_;
  std::map<fs::path, Fd> pinned_;
};

bool kbuild_can_use(const std::string& path);

// A link that still holds when the cache has moved.
void link_within(const Cache& cache, const fs::path& target, const fs::path& link);

uintmax_t disk_usage(const fs::path& folder);

}  // namespace rdmalab
