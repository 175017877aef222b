// SPDX-License-Identifier: GPL-2.0
// A module is named by its path without ".ko".
#pragma once

#include "series/overlay.h"

namespace rdmalab {

using Paths = std::set<std::string>;

// A kernel's source with an overlay on it, and what its Makefiles make of that.
class Sources {
 public:
  // A module, or an object of the image.
  struct Item {
    std::string path;
    bool is_module;
    fs::path folder;  // of its Makefile
    Paths objects;    // without ".o"

    bool operator==(const Item&) const = default;
  };
  using Items = std::vector<Item>;

  Sources(Cache& cache, const Kernel& kernel, const Overlay& laid)
      : overlay(laid), cache_(cache), kernel_(kernel) {}

  // The kernel's own source, which is unpacked only if this is called.
  fs::path whole() const { return whole_source(cache_, kernel_); }
  const Architecture& arch() const { return *kernel_.arch; }
  // Where a file is without the overlay, and with it. Neither need exist.
  fs::path original(const fs::path& path) const;
  fs::path file(const fs::path& path) const;
  // The path of a folder's Kbuild or Makefile.
  fs::path makefile(const fs::path& folder) const;

  // Lines for make, by which the upper layers that the kernel lacks count as built.
  std::string layer_options() const;
  // What the kernel's configuration builds in `folder`. An item for a subfolder ends in a slash.
  Items items_in(const fs::path& folder, bool with_overlay = true);
  // Those that a .c file is a part of.
  Items owners_of(const fs::path& path);
  std::optional<Item> find_module(const fs::path& path);

  const Overlay& overlay;

 private:
  bool is_entered(const fs::path& folder);

  Cache& cache_;
  const Kernel& kernel_;
  std::map<std::pair<fs::path, bool>, Items> listed_;
};

}  // namespace rdmalab
