// SPDX-License-Identifier: GPL-2.0
#include "modules/module_set.h"

#include "base/hash.h"
#include "base/kmod.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptIndexes = 16;

// Of all that depmod reads in the modules that are not the kernel's own. Most edits leave it as it
// is.
std::string key_of_indexes(const ModuleSet& set) {
  const ModuleIndex index(set.tree());
  Hash key = Hash().add(set.kernel.key);
  for (const char* part : {"updates", "user"}) {
    for (const auto& [name, file] : modules_in(set.tree() / part)) {
      key.add(file.lexically_relative(set.tree()).native());
      for (const Symbols& symbols : {index.exports(file), index.imports(file)})
        key.add_all(each(symbols, &Symbols::value_type::first));
      for (const char* field : {"alias", "softdep", "weakdep"}) key.add(index.info(file, field));
    }
  }
  return key.hex();
}

}  // namespace

Strings ModuleSet::user_module_names() const {
  Strings names;
  for (const fs::path& file : user_modules) names.push_back(module_name(file));
  return names;
}

Strings ModuleSet::built_in_modules() const {
  const fs::path list = tree() / "modules.builtin";
  Strings names;
  for (const std::string& path : lines(fs::exists(list) ? read_file(list) : ""))
    names.push_back(module_name(path));
  return names;
}

void index_modules(Cache& cache, Step& step, const ModuleSet& set) {
  const Kernel& kernel = set.kernel;
  link_within(cache, kernel.headers, set.tree() / "build");
  for (const char* name :
       {"kernel", "modules.order", "modules.builtin", "modules.builtin.modinfo"}) {
    if (fs::exists(kernel.modules / name))
      link_within(cache, kernel.modules / name, set.tree() / name);
  }
  // depmod takes a second or two for the thousands of a distribution.
  const fs::path indexes =
      cache.entry("indexes/" + key_of_indexes(set), [&](const Cache::BuildDir& dir) {
        // The host's depmod.d must not decide whether our module or the stock one wins.
        const fs::path root = set.root.empty() ? set.folder : set.root;
        write_file(root / "depmod.conf", "search user updates built-in\n");
        step.run({{"depmod", "-C", root / "depmod.conf", "-b", root, set.kernel.release}});
        for (const auto& file : fs::directory_iterator(set.tree())) {
          if (!file.is_symlink() && file.is_regular_file())
            fs::copy_file(file, dir.folder / file.path().filename());
        }
        cache.prune("indexes", kKeptIndexes);
      });
  for (const fs::path& file : files_below(indexes)) {
    if (file.native().starts_with("modules."))
      fs::copy_file(indexes / file, set.tree() / file, fs::copy_options::skip_existing);
  }
}

}  // namespace rdmalab
