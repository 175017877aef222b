// SPDX-License-Identifier: GPL-2.0
#include "modules/includes.h"

namespace rdmalab {

Includes::Includes(const Sources& sources) : sources_(sources) {
  for (const fs::path& top : {sources.whole(), sources.overlay.folder}) {
    Command grep{words(R"(grep -rIoE --include=*.[chS] ^\s*#\s*include\s*[<"][^>"]+ --)"),
                 {{"LC_ALL", "C"}},
                 top};
    grep.argv.push_back(sources.arch().folder);
    for (const auto& entry : fs::directory_iterator(top)) {
      const fs::path name = entry.path().filename();
      if (entry.is_directory() && !is_documentation(name) && name != "arch" && name != "scripts")
        grep.argv.push_back(name);
    }
    for (const std::string& line : lines(capture(grep).out)) {
      const std::string name = line.substr(line.find_last_of("<\"") + 1);
      lines_.emplace(name.substr(name.rfind('/') + 1),
                     std::pair(line.substr(0, line.find(':')), name));
    }
  }
}

bool Includes::means(const fs::path& user, const std::string& name, const std::string& path) const {
  const fs::path arch = sources_.arch().folder;
  std::vector<fs::path> places = {user.parent_path(), arch / "include", "include",
                                  arch / "include/uapi", "include/uapi"};
  for (fs::path above = user.parent_path(); above.has_parent_path();)
    places.push_back(above = above.parent_path());
  for (const fs::path& place : places) {
    const fs::path found = (place / name).lexically_normal();
    if (found == path) return true;
    if (fs::exists(sources_.file(found))) return false;
  }
  // A Makefile's -I may lead anywhere, and so may the generated headers of asm/.
  return path.ends_with("/" + name) ||
         (name.starts_with("asm/") && contains(path, "/asm-generic/"));
}

Paths Includes::users_of(const std::string& path) const {
  Paths users;
  for (Strings pending = {path}; !pending.empty();) {
    const std::string next = pending.back();
    pending.pop_back();
    const auto [first, last] = lines_.equal_range(fs::path(next).filename());
    for (auto line = first; line != last; ++line) {
      const auto& [user, name] = line->second;
      if (users.contains(user) || !means(user, name, next)) continue;
      users.insert(user);
      pending.push_back(user);
    }
  }
  return users;
}

}  // namespace rdmalab
