// SPDX-License-Identifier: GPL-2.0
#include "series/series.h"

#include "base/install.h"
#include "base/process.h"

namespace rdmalab {
namespace {

Attempt ask(const Command& script, const Patch& patch) {
  const Output result = capture(script);
  const std::string answer = trim(result.out);
  if (result.status != 0)
    throw Error("cannot apply {}: {}", patch.name, replace_all(trim(result.err), "error: ", ""));
  if (answer == "conflict" || answer == "different")
    return {patch, PatchState::kConflicts, lines(result.err)};
  if (answer == "needless") return {patch, PatchState::kNeedless};
  return {patch, answer == "present" ? PatchState::kPresent : PatchState::kMissing};
}

std::vector<Patch> read_series() {
  std::vector<Patch> patches;
  for (const std::string& line :
       lines(output_of({{install::data("tools/modules/series.sh"), "list"}}))) {
    const std::string key = line.substr(0, line.find(' '));
    const std::string value = line.substr(key.size() + 1);
    if (key == "Patch") {
      const fs::path file = install::data("drivers/patches") / value;
      patches.push_back({file.stem(), file.parent_path().filename(), file});
    }
    Patch& patch = patches.back();
    if (key == "Message") patch.message += value + "\n";
    if (key == "Feature") patch.feature = value;
    if (key == "Needs") append(patch.needs, words(value));
    if (key == "Adds") patch.adds.push_back(value);
    if (key == "Shim") patch.is_shim = true;
    if (key == "Test") patch.test = value;
  }
  return patches;
}

}  // namespace

Attempt state_of(const Patch& patch, const fs::path& tree) {
  return ask({{install::data("tools/modules/series.sh"), "state", tree, patch.file}}, patch);
}

Attempt apply_patch(const Patch& patch, const fs::path& tree) {
  return ask({{install::data("tools/modules/apply.sh"), tree, patch.file}, {{"MERGE", "1"}}},
             patch);
}

bool is_irrelevant(const Attempt& attempt) {
  return attempt.patch.series == "old" && attempt.state == PatchState::kNeedless;
}

Strings staged_folders() {
  return install::names_in("tools/modules/folders");
}

const std::vector<Patch>& all_patches() {
  static const std::vector<Patch> kPatches = read_series();
  return kPatches;
}

const Patch& find_patch(const std::string& name) {
  for (const Patch& patch : all_patches()) {
    if (patch.name == name) return patch;
  }
  throw Error("unknown patch \"{}\"; choose from {}", name,
              join(each(all_patches(), &Patch::name), ", "));
}

std::vector<Patch> patches_for(const Strings& features, bool with_shim) {
  Strings known;
  for (const Patch& patch : all_patches()) {
    if (!contains(known, patch.feature)) known.push_back(patch.feature);
  }
  for (const std::string& feature : features) {
    if (!contains(known, feature))
      throw Error("unknown feature \"{}\"; choose from {}", feature, join(known, ", "));
  }
  // A patch needs only earlier ones, so one pass from the end finds them all.
  Strings chosen;
  for (auto patch = all_patches().rbegin(); patch != all_patches().rend(); ++patch) {
    const bool asked =
        features.empty() ? patch->series == "features" : contains(features, patch->feature);
    if (patch->is_shim || !(asked || contains(chosen, patch->name))) continue;
    chosen.push_back(patch->name);
    append(chosen, patch->needs);
  }
  std::vector<Patch> patches = all_patches();
  std::erase_if(patches, [&](const Patch& patch) {
    return patch.is_shim ? !with_shim || !contains(chosen, patch.needs.at(0))
                         : !contains(chosen, patch.name);
  });
  return patches;
}

const EditedFiles& Series::edited_files() const {
  static const EditedFiles kNone;
  return edited ? *edited : kNone;
}

Strings Series::changed_paths() const {
  Strings paths = each(edited_files(), &EditedFiles::value_type::first);
  for (const UserPatches* list : {&reverts, &patches}) {
    for (const UserPatch& patch : *list) append(paths, patch.paths());
  }
  return paths;
}

Strings Series::left_out() const {
  if (omit.empty()) return {};
  Strings names = omit;
  for (const Patch& patch : all_patches()) {
    if (!contains(names, patch.name) &&
        std::ranges::any_of(patch.needs, [&](const auto& need) { return contains(names, need); }))
      names.push_back(patch.name);
  }
  return names;
}

}  // namespace rdmalab
