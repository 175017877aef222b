// SPDX-License-Identifier: GPL-2.0
#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

namespace rdmalab {
namespace {

bool is_generated_folder(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') ||
         (path.parent_path().filename() == "include" && (name == "generated" || name == "config"));
}

}  // namespace

Fd open_file(const fs::path& path, int flags) {
  return {open(path.c_str(), flags | O_CLOEXEC, 0666), "cannot open " + path.string()};
}

std::string read_file(const fs::path& path) {
  return read_all(open_file(path, O_RDONLY).get(), "cannot read " + path.string());
}

std::string read_input(const fs::path& path, size_t limit) {
  if (path != "-" && fs::is_directory(path))
    throw Error("{} is a folder, not a file", path.string());
  const Fd file = path == "-" ? Fd(dup(STDIN_FILENO), "standard input") : open_file(path, O_RDONLY);
  std::error_code no_file;
  const uintmax_t size = fs::file_size(fmt::format("/proc/self/fd/{}", file.get()), no_file);
  std::string all;
  all.reserve(no_file || size > limit ? 0 : size);
  for (std::string part; !(part = read_some(file.get(), "cannot read " + path.string())).empty();) {
    all += part;
    if (all.size() > limit || (!no_file && size > limit))
      throw Error("{} is larger than the limit of {} MiB", path.string(), limit >> 20);
  }
  if (all.starts_with("\xff\xfe") || all.starts_with("\xfe\xff"))
    throw Error("{} is in UTF-16; save it as UTF-8", path.string());
  return all;
}

void write_file(const fs::path& path, std::string_view content) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), content,
            "cannot write " + path.string());
}

void put_file(const fs::path& path, std::string_view content) {
  fs::create_directories(path.parent_path());
  if (!fs::exists(path) || read_file(path) != content) write_file(path, content);
}

Fd memory_file(std::string_view content) {
  Fd file(memfd_create("rdmalab", MFD_CLOEXEC), "memfd_create");
  write_all(file.get(), content, "cannot write to memory");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string read_from_start(const Fd& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get());
}

Fd connect_pair(Fd& ours) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  ours = Fd(ends[0]);
  return Fd(ends[1]);
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return files;
}

// Kbuild leaves a ".NAME.cmd" beside nearly everything that it makes.
bool is_build_product(const std::string& name, const std::set<std::string>& neighbours) {
  static const Strings kNames = {"Module.symvers", "modules.order", "System.map", "vmlinux"};
  static const Strings kEndings = {".o", ".a", ".ko", ".mod", ".mod.c", ".cmd", ".o.d"};
  return name.starts_with(".tmp") || contains(kNames, name) ||
         neighbours.contains("." + name + ".cmd") ||
         std::ranges::any_of(kEndings, [&](const auto& end) { return name.ends_with(end); });
}

std::vector<fs::path> sources_below(const fs::path& folder, size_t limit) {
  std::vector<fs::path> files;
  for (std::vector<fs::path> pending = {""}; !pending.empty();) {
    const fs::path below = pending.back();
    pending.pop_back();
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder / below)) {
      if (entry.is_symlink() || !entry.is_directory()) {
        names.insert(entry.path().filename());
      } else if (!is_generated_folder(entry.path())) {
        pending.push_back(below / entry.path().filename());
      }
    }
    for (const std::string& name : names) {
      if (name != ".git" && !name.starts_with(".config") && !is_build_product(name, names))
        files.push_back(below / name);
    }
    if (files.size() > limit)
      throw Error("{} holds more than the limit of {} files", folder.string(), limit);
  }
  std::ranges::sort(
      files, {}, [](const fs::path& path) -> auto& { return path.native(); });
  return files;
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = parent / "rdmalab-XXXXXX";
  checked(mkdtemp(name.data()) != nullptr ? 0 : -1, "cannot make a folder in " + parent.string());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace rdmalab
