// SPDX-License-Identifier: GPL-2.0
#include "base/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "base/manifest.h"

namespace rdmalab {
namespace {

// It holds the manifest, and its time is that of the last use.
constexpr const char* kComplete = ".complete";
// It names a workspace, since Kbuild's records have absolute paths. Its time is that of the last
// build's end: a later file is from a killed run, or has been damaged.
constexpr const char* kStamp = ".location";

// All that rdmalab puts in the cache, and so all that it removes.
constexpr std::array kKinds = {"kernels",      "sources",  "sets",    "user-modules",
                               "work",         "logs",     "locks",   "snapshots",
                               "tree-kernels", "programs", "trials",  "roots",
                               "portable",     "suites",   "indexes", "patched"};

void renew(const fs::path& workspace) {
  write_file(workspace / kStamp, workspace.native());
}

bool is_own_folder(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == getuid();
}

// A folder with a plain path, to which `location` links.
fs::path stand_in_for(const fs::path& location) {
  const fs::path link = location / "elsewhere";
  const Fd lock = open_file(location, O_RDONLY);
  flock(lock.get(), LOCK_EX);
  if (!fs::is_symlink(link) || !is_own_folder(fs::read_symlink(link))) {
    std::string folder = "/var/tmp/rdmalab-cache.XXXXXX";
    checked(mkdtemp(folder.data()) != nullptr ? 0 : -1, "cannot make a folder in /var/tmp");
    fs::remove(link);
    fs::create_directory_symlink(folder, link);
  }
  return fs::read_symlink(link);
}

}  // namespace

bool kbuild_can_use(const std::string& path) {
  return std::ranges::all_of(path,
                             [](unsigned char c) { return isalnum(c) || strchr("_./+~@-", c); });
}

fs::path Cache::default_location() {
  fs::path base = environment("XDG_CACHE_HOME");
  if (!base.is_absolute()) {
    if (environment("HOME").empty()) throw Error("set HOME or XDG_CACHE_HOME, for the cache");
    base = fs::path(environment("HOME")) / ".cache";
  }
  return base / "rdmalab";
}

Cache::Cache(const fs::path& location) {
  std::error_code error;
  fs::create_directories(location, error);
  if (!error && access(location.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw Error("cannot use {} as the cache: {}; set XDG_CACHE_HOME to a folder that you can write",
                location.string(), error.message());
  }
  root_ = fs::canonical(location);
  if (!kbuild_can_use(root_)) root_ = stand_in_for(root_);
  in_use_ = open_file(root_ / "in-use", O_RDWR | O_CREAT);
  flock(in_use_.get(), LOCK_SH);
}

Cache::BuildDir Cache::lock_dir(const fs::path& name) {
  if (std::ranges::find(kKinds, name.parent_path().native()) == kKinds.end())
    throw Error("the cache has no place for {}", name.string());
  for (const char* kind : {"locks", "logs"}) fs::create_directories(root_ / kind);
  Fd lock = open_file(beside("locks", name), O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    // These take seconds, and the guests of one run wait for them too.
    if (!contains(words("snapshots programs portable indexes patched"),
                  name.parent_path().native()))
      progress(fmt::format("waiting for another run to finish {}", name.string()));
    checked(flock(lock.get(), LOCK_EX), "cannot lock " + name.string());
  }
  return {root_ / name, beside("logs", name) += ".log", std::move(lock)};
}

fs::path Cache::find(const fs::path& name) {
  const std::scoped_lock guard(mutex_);
  if (pinned_.contains(name)) return root_ / name;
  const fs::path marker = root_ / name / kComplete;
  Fd pin(open(marker.c_str(), O_RDONLY | O_CLOEXEC));
  if (!pin) return {};
  flock(pin.get(), LOCK_SH);
  struct stat used {};
  if (stat(marker.c_str(), &used) != 0 ||
      !matches_manifest(root_ / name, read_all(pin.get()), used.st_mtim))
    return {};
  futimens(pin.get(), nullptr);
  pinned_[name] = std::move(pin);
  return root_ / name;
}

fs::path Cache::entry(const fs::path& name, const Work& fill) {
  if (fs::path folder = find(name); !folder.empty()) return folder;
  const BuildDir dir = lock_dir(name);
  if (fs::path folder = find(name); !folder.empty()) return folder;

  if (fs::remove(dir.folder / kComplete))
    progress(fmt::format("{} in the cache is damaged or out of date", name.string()));
  fs::remove_all(dir.folder);
  fs::create_directories(dir.folder);
  try {
    fill(dir);
    write_file(dir.folder / kComplete, make_manifest(dir.folder));
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(dir.folder, ignored);
    throw;
  }
  return find(name);
}

void Cache::discard(const fs::path& name) {
  const std::scoped_lock guard(mutex_);
  pinned_.erase(name);
  fs::remove(root_ / name / kComplete);
}

void Cache::prune(const fs::path& kind, size_t keep) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(root_ / kind, error)) {
    entries.emplace_back(fs::last_write_time(entry.path() / kComplete, error),
                         kind / entry.path().filename());
  }
  std::ranges::sort(entries, std::greater());
  for (size_t i = keep; i < entries.size(); ++i) {
    const fs::path& name = entries[i].second;
    const Fd lock = open_file(beside("locks", name), O_RDWR | O_CREAT);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) continue;
    const Fd pin(open((root_ / name / kComplete).c_str(), O_RDONLY | O_CLOEXEC));
    if (pin && flock(pin.get(), LOCK_EX | LOCK_NB) != 0) continue;
    discard(name);
    fs::remove_all(root_ / name);
    fs::remove(beside("logs", name) += ".log");
  }
}

Cache::BuildDir Cache::workspace(const fs::path& name) {
  BuildDir dir = lock_dir(name);
  const fs::path stamp = dir.folder / kStamp;
  if (!fs::exists(stamp) || read_file(stamp) != dir.folder) fs::remove_all(dir.folder);
  if (fs::create_directories(dir.folder)) renew(dir.folder);
  const auto built = fs::last_write_time(stamp);
  for (const auto& file : fs::recursive_directory_iterator(dir.folder)) {
    if (!file.is_symlink() && file.is_regular_file() && file != stamp &&
        file.last_write_time() >= built)
      fs::remove(file);
  }
  return dir;
}

void Cache::update(const BuildDir& workspace, const Work& work) {
  try {
    work(workspace);
  } catch (const Error&) {
    // A build that stops at an error leaves whole files. One that ran out of disk may not.
    renew(workspace.folder);
    throw;
  }
  renew(workspace.folder);
}

uintmax_t Cache::clear() {
  if (flock(in_use_.get(), LOCK_EX | LOCK_NB) != 0)
    throw Error("another rdmalab is using the cache; try again when it has finished");
  const uintmax_t bytes = disk_usage(root_);
  for (const auto& kind : kKinds) {
    // An entry must not look complete if this is interrupted.
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(root_ / kind, missing)) {
      if (entry.is_directory()) fs::remove(entry.path() / kComplete);
    }
    fs::remove_all(root_ / kind);
  }
  return bytes;
}

void link_within(const Cache& cache, const fs::path& target, const fs::path& link) {
  const bool inside = is_within(target, cache.root());
  fs::create_symlink(inside ? target.lexically_relative(link.parent_path()) : target, link);
}

uintmax_t disk_usage(const fs::path& folder) {
  // du also fails for a file that another run has just removed, and then still has the sum.
  return std::stoull(capture({{"du", "-sB1", "--", folder}}).out);
}

}  // namespace rdmalab
