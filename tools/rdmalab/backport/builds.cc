// SPDX-License-Identifier: GPL-2.0
#include "backport/builds.h"

#include "base/codec.h"
#include "base/install.h"
#include "kernel/tree.h"
#include "modules/abi.h"

namespace rdmalab {
namespace {

Symbols exports_of(const Kernel& kernel) {
  Symbols symbols;
  for (const std::string& line : lines(read_file(kernel.headers / "Module.symvers"))) {
    const Strings word = words(line);
    symbols[word.at(1)] = static_cast<uint32_t>(std::stoul(word[0], nullptr, 16));
  }
  return symbols;
}

}  // namespace

void note_exports(std::span<Pick> picks, Symbols& before, const Symbols& after, bool keep_abi) {
  if (keep_abi && picks.size() > 1 && find_patch(picks[1].patch.name).is_shim &&
      (picks[1].state == Pick::State::kApplies || picks[1].state == Pick::State::kConflicts))
    return;
  const AbiReport abi = compare_exports(std::exchange(before, after), after, {});
  picks[0].changed_exports = abi.changed;
  picks[0].removed_exports = abi.removed;
  picks[0].breaks_abi = keep_abi && !abi.compatible();
}

void require_compiled(const Pick& pick, size_t files, bool allow_unbuilt) {
  const bool has_rest = pick.uncompiled.size() < files;
  if (pick.uncompiled.empty() || (allow_unbuilt && has_rest)) return;
  throw Error(
      "--build: the configuration does not compile {} of {}, so nothing was committed; "
      "give the tree a .config that does{}",
      printable(join(pick.uncompiled, ", ")), printable(pick.patch.name),
      has_rest ? ", or pass --allow-unbuilt to check only the rest" : "");
}

void build_picks(const Draft& draft, const std::string& base, Picks& picks,
                 const BackportSettings& settings) {
  const auto files_of = [&](const Pick& pick) {
    return draft.files_between(pick.commit + "^", pick.commit);
  };
  Cache cache;
  Strings objects;
  for (const Pick& pick : picks) {
    if (pick.state != Pick::State::kApplies) continue;
    for (fs::path file : files_of(pick)) {
      // A header reaches at least the modules beside it.
      const bool is_header = file.extension() == ".h";
      objects.push_back(is_header ? file.replace_filename("%") : file.replace_extension(".o"));
    }
  }
  const auto named = [&](const std::string& commit) {
    return KernelName{
        .name = draft.tree().tree(), .revision = short_id(commit), .objects = draft.objects()};
  };
  const auto built = [&](const KernelName& name) {
    return compile_tree(cache, name, kTree.obtain(cache, name), objects);
  };
  install::require(kTree.check(cache, named(base)));
  Symbols before = exports_of(built(named(base)));
  for (size_t i = 0; i < picks.size(); ++i) {
    Pick& pick = picks[i];
    if (pick.state != Pick::State::kApplies) continue;
    Kernel kernel;
    try {
      kernel = built(named(pick.commit));
    } catch (const Error& error) {
      pick.build_error = error.what();
      return;
    }
    for (const fs::path file : files_of(pick)) {
      if (file.extension() == ".c" && fs::exists(kernel.source / file) &&
          !fs::exists((kernel.headers / file).replace_extension(".o")))
        pick.uncompiled.push_back(file);
    }
    require_compiled(pick, files_of(pick).size(), settings.allow_unbuilt);
    note_exports(std::span(picks).subspan(i), before, exports_of(kernel), settings.keep_abi);
  }
}

}  // namespace rdmalab
