// SPDX-License-Identifier: GPL-2.0
#include "modules/series.h"

#include <algorithm>

#include "util/error.h"
#include "util/install.h"

namespace rdmalab {
namespace {

std::vector<Patch> read_series() {
  std::vector<Patch> patches;
  for (const char* series : {"features", "extras"}) {
    const fs::path folder = install::data("drivers/patches") / series;
    for (const std::string& file : words(read_file(folder / "series"))) {
      patches.push_back(parse_patch(fs::path(file).stem(), series, read_file(folder / file)));
      patches.back().file = folder / file;
    }
  }
  return patches;
}

bool tree_contains(const fs::path& tree, const std::string& file_and_text) {
  const size_t space = file_and_text.find(' ');
  return contains(read_file(tree / file_and_text.substr(0, space)),
                  file_and_text.substr(space + 1));
}

}  // namespace

Patch parse_patch(const std::string& name, const std::string& series, const std::string& text) {
  constexpr std::string_view kSubject = "Subject: [PATCH] ";
  const size_t body = text.find("\n\n");
  const size_t notes = text.find("\n---\n");
  if (!text.starts_with(kSubject) || notes == std::string::npos) {
    throw Error("the patch {} lacks its subject or the line \"---\"", name);
  }
  Patch patch{name, series};
  patch.subject = text.substr(kSubject.size(), body - kSubject.size());
  patch.message = trim(text.substr(body, notes - body));
  for (const std::string& line : lines(text.substr(notes, text.find("\ndiff ") - notes))) {
    const std::string value = trim(line.substr(line.find(':') + 1));
    if (line.starts_with("Feature:")) patch.feature = value;
    if (line.starts_with("Needs:")) append(patch.needs, words(value));
    if (line.starts_with("Adds:")) append(patch.adds, words(value));
    if (line.starts_with("Present:")) patch.present = value;
    if (line.starts_with("Mends:")) patch.mends = value;
    if (line.starts_with("Shim:")) patch.is_shim = true;
    if (line.starts_with("Test:")) patch.test = value;
  }
  return patch;
}

bool is_present(const Patch& patch, const fs::path& tree) {
  return tree_contains(tree, patch.present);
}

bool is_needless(const Patch& patch, const fs::path& tree) {
  return !patch.mends.empty() && !tree_contains(tree, patch.mends);
}

const std::vector<Patch>& all_patches() {
  static const std::vector<Patch> kPatches = read_series();
  return kPatches;
}

const Patch& find_patch(const std::string& name) {
  Strings names;
  for (const Patch& patch : all_patches()) {
    if (patch.name == name) return patch;
    names.push_back(patch.name);
  }
  throw Error("unknown patch \"{}\"; choose from {}", name, join(names, ", "));
}

Strings feature_names() {
  Strings names;
  for (const Patch& patch : all_patches()) {
    if (!contains(names, patch.feature)) names.push_back(patch.feature);
  }
  return names;
}

std::vector<Patch> patches_for(const Strings& features, bool with_shim) {
  for (const std::string& feature : features) {
    if (!contains(feature_names(), feature)) {
      throw Error("unknown feature \"{}\"; choose from {}", feature, join(feature_names(), ", "));
    }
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

Strings with_dependents(const std::string& name) {
  Strings names = {name};
  for (const Patch& patch : all_patches()) {
    if (std::ranges::any_of(patch.needs, [&](const auto& need) { return contains(names, need); })) {
      names.push_back(patch.name);
    }
  }
  return names;
}

}  // namespace rdmalab
