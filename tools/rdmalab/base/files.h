// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace rdmalab {

namespace fs = std::filesystem;

Fd open_file(const fs::path& path, int flags);
std::string read_file(const fs::path& path);
// A file or pipe that a user named; "-" is standard input. Refuses UTF-16, and more than `limit`
// bytes.
std::string read_input(const fs::path& path, size_t limit);
void write_file(const fs::path& path, std::string_view content);
// The same, with the folders above it. A file that has that content already keeps its time.
void put_file(const fs::path& path, std::string_view content);
// A file in memory, which no crash can leave behind.
Fd memory_file(std::string_view content = {});
std::string read_from_start(const Fd& file);

// Makes `ours` one end of a socket, and returns the other.
Fd connect_pair(Fd& ours);

// The files below `folder`, relative to it and sorted.
std::vector<fs::path> files_below(const fs::path& folder);
// Whether Kbuild made a file, given the names in its folder.
bool is_build_product(const std::string& name, const std::set<std::string>& neighbours);
// As files_below(), without those, hidden folders and configurations. Refuses more than `limit`.
std::vector<fs::path> sources_below(const fs::path& folder, size_t limit);

inline bool is_folder(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_directory(path, unreachable);
}

inline bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// A new folder that goes away with this object.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent = fs::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace rdmalab
