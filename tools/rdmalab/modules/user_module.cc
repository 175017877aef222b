// SPDX-License-Identifier: GPL-2.0
#include "base/codec.h"
#include "base/hash.h"
#include "modules/module_set.h"

namespace rdmalab {
namespace {

constexpr size_t kMostFiles = 5000;
constexpr uintmax_t kMostBytes = 256 << 20;
constexpr size_t kKeptModules = 32;

std::vector<fs::path> files_of(const fs::path& folder) {
  if (!fs::exists(folder / "Kbuild") && !fs::exists(folder / "Makefile")) {
    throw Error(
        "--module {}: no Kbuild or Makefile there; name the folder that has \"obj-m += NAME.o\"",
        folder.string());
  }
  std::vector<fs::path> files = sources_below(folder, kMostFiles);
  std::erase_if(files, [&](const fs::path& file) { return !fs::is_regular_file(folder / file); });
  uintmax_t bytes = 0;
  for (const fs::path& file : files) bytes += fs::file_size(folder / file);
  if (bytes > kMostBytes)
    throw Error("--module {}: larger than the limit of {} MiB", folder.string(), kMostBytes >> 20);
  return files;
}

void build_copy(const Cache::BuildDir& dir, const ModuleSet& set, const fs::path& folder) {
  const fs::path& copy = dir.folder;
  for (const fs::path& file : files_of(folder)) {
    fs::create_directories((copy / file).parent_path());
    fs::copy_file(folder / file, copy / file);
    fs::permissions(copy / file, fs::perms::owner_write, fs::perm_options::add);
    // make takes a byte-order mark or a carriage return for part of a name.
    if (file.filename() == "Kbuild" || file.filename() == "Makefile")
      write_file(copy / file, join(lines(decode_text(read_file(copy / file))), "\n") + "\n");
  }
  fs::rename(copy / (fs::exists(copy / "Kbuild") ? "Kbuild" : "Makefile"), copy / "Kbuild.user");
  write_file(copy / "Kbuild",
             fmt::format("NOSTDINC_FLAGS += -I{0} -I{0}/uapi\ninclude {1}/Kbuild.user\n",
                         set.headers().string(), copy.string()));
  try {
    dir.step(fmt::format("building the module in {}", folder.string()))
        .run({.argv = {"make", "-C", set.kernel.headers, fmt::format("-j{}", cpu_count()),
                       "M=" + copy.string(), "KBUILD_EXTRA_SYMBOLS=" + set.symbols().string(),
                       "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"},
              .env = {{"PWD", copy}}});
  } catch (const Error& error) {
    throw Error("{}", replace_all(error.what(), copy.string() + "/", (folder / "").string()));
  }
  // Some kernels list the modules by their absolute paths.
  write_file(copy / "modules.order",
             replace_all(read_file(copy / "modules.order"), copy.string() + "/", ""));
  if (built_modules(copy).empty())
    throw Error("--module {}: it builds no module; it needs \"obj-m += NAME.o\"", folder.string());
}

}  // namespace

void check_user_module(const fs::path& folder) {
  files_of(folder);
}

std::vector<fs::path> build_user_module(Cache& cache, const ModuleSet& set,
                                        const fs::path& folder) {
  Hash key;
  key.add(set.key);
  for (const fs::path& file : files_of(folder)) key.add(file.native()).add_file(folder / file);
  return built_modules(cache.entry("user-modules/" + key.hex(), [&](const Cache::BuildDir& dir) {
    build_copy(dir, set, folder);
    cache.prune("user-modules", kKeptModules);
  }));
}

}  // namespace rdmalab
