// SPDX-License-Identifier: GPL-2.0
#include "modules/user_module.h"

#include <set>

#include "base/codec.h"
#include "base/hash.h"
#include "base/kmod.h"
#include "modules/module_sources.h"

namespace rdmalab {
namespace {

// Half of them are the trees.
constexpr size_t kKeptModules = 64;
// A line for each file outside the copy that the compiler read: its hash and its path.
constexpr const char* kOutside = "outside";

// The copy keeps as many of the folders above it as its files climb through. Their names are
// plain, unless a file names one on its way back down.
fs::path place_of_copy(const fs::path& folder, const ModuleSources& sources) {
  long depth = 0;
  for (const fs::path& file : sources.files)
    depth = std::max(depth, std::ranges::count(file, ".."));
  fs::path place;
  for (fs::path real = fs::canonical(folder); depth-- > 0; real = real.parent_path())
    place =
        (kbuild_can_use(real.filename()) && real.has_filename() ? real.filename() : "_") / place;
  return ("copy" / place / "x").parent_path();
}

// Headers that the folder names by absolute paths, which its key cannot know of.
std::string outside_files(const Cache& cache, const fs::path& entry) {
  std::set<std::string> files;
  for (const fs::path& record : files_below(entry)) {
    if (record.extension() != ".cmd") continue;
    for (const std::string& line : lines(read_file(entry / record))) {
      if (line.starts_with("  /") && line.ends_with(" \\"))
        files.insert(line.substr(2, line.size() - 4));
    }
  }
  std::string list;
  for (const std::string& file : files) {
    if (fs::is_regular_file(file) && !is_within(fs::canonical(file), cache.root()))
      list += fmt::format("{} {}\n", Hash().add_file(file).hex(), file);
  }
  return list;
}

bool is_current(const fs::path& entry) {
  return std::ranges::all_of(lines(read_file(entry / kOutside)), [](const std::string& line) {
    const std::string file = line.substr(line.find(' ') + 1);
    return fs::exists(file) && line.starts_with(Hash().add_file(file).hex());
  });
}

void copy_sources(const fs::path& folder, const ModuleSources& sources, const fs::path& copy) {
  for (const fs::path& file : sources.files) {
    const fs::path target = (copy / file).lexically_normal();
    fs::create_directories(target.parent_path());
    if (!fs::copy_file(folder / file, target, fs::copy_options::skip_existing)) continue;
    fs::permissions(target, fs::perms::owner_write, fs::perm_options::add);
    // make takes a byte-order mark or a carriage return for part of a name.
    if (file.filename() == "Kbuild" || file.filename() == "Makefile")
      write_file(target, as_plain_text(read_file(target)) + "\n");
  }
}

using Variables = std::map<std::string, std::string>;

// Those of our environment that the folder's Makefiles name. Adds them to the key, with the files
// that those name elsewhere.
Variables read_makefiles(const fs::path& folder, const ModuleSources& sources, Hash& key) {
  Variables variables;
  for (const fs::path& file : sources.files) {
    if (file.filename() != "Kbuild" && file.filename() != "Makefile" && file.extension() != ".mk")
      continue;
    std::string text = read_file(folder / file);
    add_named_files(key, replace_all(text, "-I", ""));
    std::ranges::replace_if(
        text, [](unsigned char c) { return isalnum(c) == 0 && c != '_'; }, ' ');
    for (const std::string& word : words(text)) {
      if (const char* value = getenv(word.c_str()); value != nullptr && word != "PWD")
        variables[word] = value;
    }
  }
  for (const auto& [name, value] : variables) key.add(name).add(value);
  return variables;
}

void build_copy(const Cache::BuildDir& dir, const ModuleSet& set, const fs::path& folder,
                const fs::path& copy, const Strings& symbols, Variables variables) {
  variables["PWD"] = copy;
  // At the end, so that errors have the user's own file and line.
  const fs::path makefile = copy / (fs::exists(copy / "Kbuild") ? "Kbuild" : "Makefile");
  write_file(makefile, read_file(makefile) + fmt::format("\nNOSTDINC_FLAGS += -I{0} -I{0}/uapi\n",
                                                         set.headers().string()));
  Strings argv = {"make",
                  "-C",
                  set.kernel.headers,
                  "-I",  // as in tools/modules/build.sh
                  set.kernel.headers / "source",
                  fmt::format("-j{}", cpu_count()),
                  "M=" + copy.string(),
                  "KBUILD_EXTRA_SYMBOLS=" + join(symbols, " "),
                  "CONFIG_DEBUG_INFO_BTF_MODULES=",
                  "modules"};
  try {
    dir.step(fmt::format("building the module in {}", folder.string()))
        .run(with_toolchain(*set.kernel.arch, argv, variables));
  } catch (const Error& error) {
    throw Error("{}", replace_all(error.what(), copy.string() + "/", (folder / "").string()));
  }
  // Some kernels list the modules by their absolute paths.
  write_file(copy / "modules.order",
             replace_all(read_file(copy / "modules.order"), copy.string() + "/", ""));
  if (built_modules(copy).empty())
    throw Error("--module {}: it builds no module; it needs \"obj-m += NAME.o\"", folder.string());
}

// Returns the folder of the copy. `key` has what was built before it.
fs::path build_folder(Cache& cache, const ModuleSet& set, const fs::path& folder,
                      const Strings& symbols, Hash key) {
  const ModuleSources sources = module_sources(folder);
  const fs::path place = place_of_copy(folder, sources);
  key.add(place.native());
  for (const fs::path& file : sources.files) key.add(file.native()).add_file(folder / file);
  const Variables variables = read_makefiles(folder, sources, key);
  const fs::path name = "user-modules/" + key.hex();
  if (const fs::path old = cache.find(name); !old.empty() && !is_current(old)) cache.discard(name);
  return cache.entry(name, [&](const Cache::BuildDir& dir) {
    copy_sources(folder, sources, dir.folder / place);
    build_copy(dir, set, folder, dir.folder / place, symbols, variables);
    write_file(dir.folder / kOutside, outside_files(cache, dir.folder));
  }) / place;
}

}  // namespace

ModuleSet with_user_modules(Cache& cache, ModuleSet set, const Strings& folders) {
  if (folders.empty()) return set;
  Hash key = Hash().add(set.key);
  Strings symbols = {set.symbols()};
  std::map<std::string, std::string> origins;
  for (const std::string& folder : folders) {
    const fs::path copy = build_folder(cache, set, folder, symbols, key);
    set.originals[copy / ""] = fs::path(folder) / "";
    symbols.push_back(copy / "Module.symvers");
    for (const fs::path& file : built_modules(copy)) {
      if (const auto [first, is_new] = origins.emplace(module_name(file), folder); !is_new)
        throw Error("--module {}: {} builds a module {} too", folder, first->second, first->first);
      set.user_modules.push_back(file);
      key.add(file.lexically_relative(cache.root()).native()).add_file(file);
    }
  }

  // A tree of its own, so that modprobe finds these in place of their stock copies.
  set.root = cache.entry("user-modules/" + key.add("tree").hex(), [&](const Cache::BuildDir& dir) {
    ModuleSet indexed = set;
    indexed.root = dir.folder;
    fs::create_directories(indexed.tree() / "user");
    link_within(cache, set.tree() / "updates", indexed.tree() / "updates");
    for (const fs::path& file : set.user_modules)
      link_within(cache, file, indexed.tree() / "user" / file.filename());
    Step step = dir.step("indexing the modules");
    index_modules(cache, step, indexed);
    cache.prune("user-modules", kKeptModules);
  });
  return set;
}

}  // namespace rdmalab
