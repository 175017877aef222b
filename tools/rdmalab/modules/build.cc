// SPDX-License-Identifier: GPL-2.0
#include "modules/build.h"

#include "base/hash.h"
#include "base/install.h"
#include "series/overlay.h"

namespace rdmalab {

namespace {

void add_texts(Hash& hash, const std::map<std::string, std::string>& texts) {
  for (const auto& [path, text] : texts) hash.add(path).add(text);
  hash.add("end");
}

void add_changes(Hash& hash, const Series& series) {
  add_texts(hash, series.edited_files());
  for (const UserPatches* list : {&series.reverts, &series.patches}) {
    for (const UserPatch& patch : *list) {
      hash.add(patch.name).add(patch.reverse ? "out" : "in");
      for (const FileDiff& file : patch.files) hash.add(file.text).add_all(file.paths);
    }
    hash.add("end");
  }
}

}  // namespace

std::string Build::key(const Kernel& obtained) const {
  Hash hash;
  hash.add(obtained.key).add(digest_of_sources(obtained)).add(toolchain_key(arch()));
  // A set links to its kernel's files, and a tree and its base may each have the same kernel.
  hash.add(obtained.lineage);
  hash.add_all(series.left_out()).add_all({rebuilt.begin(), rebuilt.end()});
  for (const bool flag : {series.stock, allow_abi_change, for_gdb, own_kernel,
                          for_hardware && series.has_changes(), missing_layers})
    hash.add(flag ? "yes" : "no");
  if (without_lab) hash.add("bare");
  if (allow_unbuilt && (series.has_changes() || counted_against)) hash.add("unbuilt");
  add_texts(hash, file_flags);
  add_changes(hash, series);
  // The tool itself decides where the counters go.
  if (counted_against) add_changes(hash.add_identity(install::kRunningFile), *counted_against);
  if (hooked) hash.add_identity(install::kRunningFile).add_all({hooked->begin(), hooked->end()});
  // They hold if the kernel is built again.
  if (series.has_changes() || own_kernel) hash.add(kernel.additions.text(arch()));
  return hash.hex();
}

}  // namespace rdmalab
