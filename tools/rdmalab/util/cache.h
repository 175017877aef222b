// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <functional>
#include <mutex>

#include "util/step.h"

namespace rdmalab {

// Downloads and builds. Any number of runs may use it at once, and be killed at any point.
class Cache {
 public:
  // Its lock is held while the folder is being filled.
  struct Workplace {
    fs::path folder;
    fs::path log;
    Fd lock;

    Step step(std::string title) const { return {std::move(title), log, lock.get()}; }
  };
  using Work = std::function<void(const Workplace&)>;

  static fs::path default_location();
  explicit Cache(const fs::path& location = default_location());

  // Its path has nothing in it that Kbuild would trip over.
  const fs::path& root() const { return root_; }

  // The folder `name`, such as "sets/6.1-0123", which `fill` makes once and nothing changes later.
  fs::path entry(const fs::path& name, const Work& fill);
  // The same if it is there, or else an empty path.
  fs::path find(const fs::path& name);
  // Makes a damaged entry count as missing.
  void discard(const fs::path& name);
  // Removes all but the `keep` last used entries of a kind, unless a run is using them.
  void prune(const fs::path& kind, size_t keep);

  // Does `work` in a folder that lasts, for incremental builds. Whatever an interrupted run
  // wrote there is removed first. Returns the folder's lock.
  Fd update(const fs::path& name, const Work& work);

  // Removes everything, and returns how many bytes that was. Refuses while others use the cache.
  uintmax_t clear();

 private:
  Workplace occupy(const fs::path& name);
  fs::path lock_path(const fs::path& name) const;

  fs::path location_;
  fs::path root_;
  Fd in_use_;
  std::mutex mutex_;
  std::map<fs::path, Fd> pinned_;
};

uintmax_t disk_usage(const fs::path& folder);

}  // namespace rdmalab
