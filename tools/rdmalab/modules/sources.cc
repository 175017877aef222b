// SPDX-License-Identifier: GPL-2.0
#include "modules/sources.h"

#include "base/install.h"
#include "modules/layers.h"

namespace rdmalab {

fs::path Sources::original(const fs::path& path) const {
  return (is_staged(path) ? kernel_.source : whole()) / path;
}

fs::path Sources::file(const fs::path& path) const {
  return overlay.changed.contains(path) || is_staged(path) ? overlay.folder / path : original(path);
}

fs::path Sources::makefile(const fs::path& folder) const {
  const bool plain = is_staged(folder / "Makefile") || !fs::exists(file(folder / "Kbuild"));
  return folder / (plain ? "Makefile" : "Kbuild");
}

std::string Sources::layer_options() const {
  return options_of_missing_layers(kernel_);
}

Sources::Items Sources::items_in(const fs::path& folder, bool with_overlay) {
  const auto [known, is_new] = listed_.try_emplace({folder, with_overlay});
  const fs::path name = makefile(folder);
  const fs::path text = with_overlay ? file(name) : original(name);
  if (!is_new || !fs::exists(text)) return known->second;

  // make cannot include a path with a space in it.
  const Fd config = memory_file(kernel_.config + layer_options());
  const Fd rules = memory_file(read_file(text));
  const Output listing =
      capture({.argv = {"make", "-srf", install::data("tools/modules/owners.mk"),
                        fmt::format("config=/dev/fd/{}", config.get()),
                        fmt::format("file=/dev/fd/{}", rules.get()), "src=" + folder.string()},
               .env = {{"MAKEFLAGS", ""}, {"MAKELEVEL", ""}},
               .cwd = is_staged(name) ? overlay.folder : whole(),
               .inherit = {config.get(), rules.get()}});
  if (listing.status != 0) throw Error("make cannot read {}: {}", name.string(), trim(listing.err));
  const auto path_of = [&](const std::string& item) {
    return (folder / item).lexically_normal().replace_extension().string();
  };
  for (const std::string& line : lines(listing.out)) {
    const Strings word = words(line);
    if (word.size() < 3 || (word[0] != "m" && word[0] != "y")) continue;
    Item& item = known->second.emplace_back(Item{path_of(word[1]), word[0] == "m", folder, {}});
    for (size_t i = 2; i < word.size(); ++i) item.objects.insert(path_of(word[i]));
  }
  return known->second;
}

bool Sources::is_entered(const fs::path& folder) {
  if (!folder.has_parent_path() || is_staged(folder / "Makefile")) return true;
  for (fs::path above = folder.parent_path(); !above.empty(); above = above.parent_path()) {
    if (contains(each(items_in(above), &Item::path), (folder / "").native()))
      return is_entered(above);
  }
  return false;
}

Sources::Items Sources::owners_of(const fs::path& path) {
  const std::string object = fs::path(path).replace_extension();
  Items owners;
  for (fs::path folder = path.parent_path(); !folder.empty(); folder = folder.parent_path()) {
    for (const Item& item : items_in(folder)) {
      if (item.objects.contains(object) && is_entered(folder)) owners.push_back(item);
    }
    if (!owners.empty() || is_staged(folder / "Makefile")) break;
  }
  return owners;
}

std::optional<Sources::Item> Sources::find_module(const fs::path& path) {
  for (fs::path folder = path.parent_path(); !folder.empty(); folder = folder.parent_path()) {
    for (const Item& item : items_in(folder)) {
      if (item.is_module && item.path == path) return item;
    }
    if (is_staged(folder / "Makefile")) break;
  }
  return {};
}

}  // namespace rdmalab
