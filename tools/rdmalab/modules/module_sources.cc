// SPDX-License-Identifier: GPL-2.0
#include "modules/module_sources.h"

namespace rdmalab {
namespace {

constexpr size_t kMostFiles = 5000;
constexpr uintmax_t kMostBytes = 256 << 20;

struct Part {
  std::vector<fs::path> files = {};
  uintmax_t bytes = 0;
  // Hidden and linked folders, and what the files name by "../". Any of them may be huge and idle.
  std::set<fs::path> extras = {};
};

bool is_source_text(const fs::path& file) {
  return contains(Strings{".c", ".h", ".S", ".mk"}, file.extension().native()) ||
         file.filename() == "Kbuild" || file.filename() == "Makefile";
}

// For "../common/log.h" that is the folder "../common", since a header has neighbours.
void add_named_neighbours(const fs::path& top, const fs::path& file, Part& part) {
  const std::string text = read_file(top / file);
  for (size_t at = 0; (at = text.find("../", at)) != std::string::npos;) {
    const size_t end = text.find_first_of(" \t\r\n\"'<>()$,;:\\", at);
    fs::path named;
    for (const fs::path& name :
         (file.parent_path() / text.substr(at, end - at)).lexically_normal()) {
      named /= name;
      if (name != "..") break;
    }
    std::error_code missing;
    if (named.native().starts_with("../") && named.has_filename() && named.filename() != ".." &&
        fs::exists(top / named, missing))
      part.extras.insert(named);
    at = end;
  }
}

// Returns false as soon as that is more than `files` or `bytes`.
bool gather(const fs::path& top, const fs::path& below, Part& part, size_t files, uintmax_t bytes) {
  if (fs::is_regular_file(top / below)) {
    part.files.push_back(below);
    part.bytes += fs::file_size(top / below);
    return part.files.size() <= files && part.bytes <= bytes;
  }
  if (!is_folder(top / below)) return true;
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(top / below))
    names.insert(entry.path().filename());
  for (const std::string& name : names) {
    const fs::path path = below / name;
    std::error_code dangling;
    if (name == ".git" || is_build_product(name, names) || !fs::exists(top / path, dangling))
      continue;
    if (is_folder(top / path) && (name.starts_with('.') || fs::is_symlink(top / path))) {
      part.extras.insert(path);
    } else if (!gather(top, path, part, files, bytes)) {
      return false;
    }
  }
  return true;
}

// Whether `path` leads to a folder that it has already passed through, or one above that.
bool is_loop(const fs::path& top, const fs::path& path) {
  const fs::path target = fs::canonical(top / path);
  for (fs::path above = path; !above.empty();) {
    above = above.parent_path();
    if (is_within(fs::canonical(top / above), target)) return true;
  }
  return false;
}

}  // namespace

ModuleSources module_sources(const fs::path& folder) {
  if (!fs::exists(folder / "Kbuild") && !fs::exists(folder / "Makefile")) {
    throw Error(
        "--module {}: no Kbuild or Makefile there; name the folder that has \"obj-m += NAME.o\"",
        folder.string());
  }
  const std::string limits =
      fmt::format("the limit of {} files or {} MiB", kMostFiles, kMostBytes >> 20);
  ModuleSources sources;
  uintmax_t bytes = 0;
  std::vector<fs::path> parts = {""};
  for (size_t i = 0; i < parts.size(); ++i) {
    const fs::path path = parts[i];
    Part part;
    std::string obstacle;
    try {
      if (i > 0 && is_loop(folder, path)) {
        obstacle = "it leads back to the module's own folder";
      } else if (!gather(folder, path, part, kMostFiles - sources.files.size(),
                         kMostBytes - bytes)) {
        obstacle = "it is past " + limits;
      }
    } catch (const fs::filesystem_error& error) {
      obstacle = fmt::format("cannot read {}: {}", error.path1().string(), error.code().message());
    }
    if (!obstacle.empty()) {
      if (i == 0) throw Error("--module {}: {}", folder.string(), obstacle);
      sources.notes.push_back(fmt::format("the copy of {} leaves out {}: {}", folder.string(),
                                          path.string(), obstacle));
      continue;
    }
    append(sources.files, part.files);
    bytes += part.bytes;
    for (const fs::path& file : part.files) {
      if (is_source_text(file)) add_named_neighbours(folder, file, part);
    }
    for (const fs::path& extra : part.extras) {
      if (std::ranges::find(parts, extra) == parts.end()) parts.push_back(extra);
    }
  }
  return sources;
}

}  // namespace rdmalab
