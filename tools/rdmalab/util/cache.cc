// SPDX-License-Identifier: GPL-2.0
#include "util/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "util/error.h"

namespace rdmalab {
namespace {

constexpr const char* kComplete = ".complete";
constexpr const char* kUnderway = ".underway";
constexpr const char* kElsewhere = "elsewhere";
// All that rdmalab puts in the cache, and so all that it removes.
constexpr std::array kKinds = {"kernels",      "sources",  "sets",  "user-modules",
                               "work",         "logs",     "locks", "snapshots",
                               "tree-kernels", "programs", "trials"};

bool kbuild_can_use(const std::string& path) {
  return std::ranges::all_of(path, [](unsigned char c) {
    return (c < 0x80 && isalnum(c) != 0) ||
           contains("_./+~@-", std::string(1, static_cast<char>(c)));
  });
}

bool is_own_folder(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == getuid();
}

// A folder with a plain path, to which `location` links.
fs::path stand_in_for(const fs::path& location) {
  const fs::path link = location / kElsewhere;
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

void remove_files_since(const fs::path& folder, fs::file_time_type time) {
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.is_regular_file() && entry.last_write_time() >= time &&
        entry.path().filename() != kUnderway) {
      fs::remove(entry.path());
    }
  }
}

}  // namespace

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
  location_ = fs::canonical(location);
  root_ = kbuild_can_use(location_) ? location_ : stand_in_for(location_);
  in_use_ = open_file(root_ / "in-use", O_RDWR | O_CREAT);
  flock(in_use_.get(), LOCK_SH);
}

fs::path Cache::lock_path(const fs::path& name) const {
  return root_ / "locks" / replace_all(name, "/", "-");
}

Cache::Workplace Cache::occupy(const fs::path& name) {
  fs::create_directories(root_ / "locks");
  fs::create_directories(root_ / "logs");
  Fd lock = open_file(lock_path(name), O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (!name.native().starts_with("snapshots/")) {
      progress(fmt::format("waiting for another run to finish {}", name.string()));
    }
    checked(flock(lock.get(), LOCK_EX), "cannot lock " + name.string());
  }
  return {root_ / name, root_ / "logs" / (replace_all(name, "/", "-") + ".log"), std::move(lock)};
}

fs::path Cache::find(const fs::path& name) {
  const fs::path marker = root_ / name / kComplete;
  Fd pin(open(marker.c_str(), O_RDONLY | O_CLOEXEC));
  if (!pin) return {};
  flock(pin.get(), LOCK_SH);
  if (!fs::exists(marker)) return {};
  futimens(pin.get(), nullptr);
  const std::scoped_lock guard(mutex_);
  pinned_[name] = std::move(pin);
  return root_ / name;
}

fs::path Cache::entry(const fs::path& name, const Work& fill) {
  if (fs::path folder = find(name); !folder.empty()) return folder;
  const Workplace place = occupy(name);
  if (fs::path folder = find(name); !folder.empty()) return folder;

  fs::remove_all(place.folder);
  fs::create_directories(place.folder);
  try {
    fill(place);
    write_file(place.folder / kComplete, "");
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(place.folder, ignored);
    throw;
  }
  return find(name);
}

void Cache::discard(const fs::path& name) {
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
    const Fd lock = open_file(lock_path(name), O_RDWR | O_CREAT);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) continue;
    const Fd pin(open((root_ / name / kComplete).c_str(), O_RDONLY | O_CLOEXEC));
    if (pin && flock(pin.get(), LOCK_EX | LOCK_NB) != 0) continue;
    discard(name);
    fs::remove_all(root_ / name);
    fs::remove(root_ / "logs" / (replace_all(name, "/", "-") + ".log"));
  }
}

Fd Cache::update(const fs::path& name, const Work& work) {
  Workplace place = occupy(name);
  const fs::path marker = place.folder / kUnderway;
  fs::create_directories(place.folder);
  if (fs::exists(marker)) remove_files_since(place.folder, fs::last_write_time(marker));
  write_file(marker, "");
  try {
    work(place);
  } catch (const Error&) {
    // A build that stops at an error leaves whole files. One that ran out of disk may not.
    fs::remove(marker);
    throw;
  }
  fs::remove(marker);
  return std::move(place.lock);
}

uintmax_t Cache::clear() {
  if (flock(in_use_.get(), LOCK_EX | LOCK_NB) != 0) {
    throw Error("another rdmalab is using the cache; try again when it has finished");
  }
  const uintmax_t bytes = disk_usage(root_);
  for (const char* kind : kKinds) {
    // An entry must not look complete if this is interrupted.
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(root_ / kind, missing)) {
      if (entry.is_directory()) fs::remove(entry.path() / kComplete);
    }
    fs::remove_all(root_ / kind);
  }
  return bytes;
}

uintmax_t disk_usage(const fs::path& folder) {
  uintmax_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    struct stat status {};
    if (lstat(entry->path().c_str(), &status) == 0)
      bytes += static_cast<uintmax_t>(status.st_blocks) * 512;
  }
  return bytes;
}

}  // namespace rdmalab
