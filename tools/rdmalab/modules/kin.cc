// SPDX-License-Identifier: GPL-2.0
#include "modules/kin.h"

#include "modules/change.h"
#include "modules/outline.h"
#include "modules/tokens.h"

namespace rdmalab {
namespace {

// Of the uses of one name. A member that every file has says nothing.
constexpr double kLeastShareOfKin = 0.3;

using Names = std::set<std::string>;

Names names_in_change(const Texts& before, const Texts& after) {
  Names names;
  Texts counted = after;
  std::map<std::string, Outline> outlines;
  for (const CountedFunction& changed : add_counters(before, counted).changed_functions()) {
    if (!outlines.contains(changed.file))
      outlines[changed.file] = outline_of(after.at(changed.file));
    const Outline& outline = outlines[changed.file];
    names.insert(changed.name);
    for (const Outline::Function& function : outline.functions) {
      if (contains(each(function.calls, &Outline::Call::name), changed.name))
        names.insert(function.name);
    }
    for (const Outline::Use& use : outline.uses_of_data()) {
      if (changed.changed.contains(use.line)) names.insert(use.name);
    }
  }
  return names;
}

}  // namespace

Paths kin_among(const Texts& others, const Texts& before, const Texts& after) {
  const Names names = names_in_change(before, after);
  std::map<std::string, Strings> uses;  // the file of each, by the name
  for (const auto& [path, text] : others) {
    for (const Token& token : tokens_of(text)) {
      if (names.contains(token.text)) uses[token.text].push_back(path);
    }
  }
  std::map<std::string, double> shares;
  for (const auto& [name, paths] : uses) {
    for (const std::string& path : paths) shares[path] += 1 / static_cast<double>(paths.size());
  }
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [path, share] : shares) ranked.emplace(share, path);
  // Headers have no places, so a change to them alone has only those of its kin.
  const auto is_header = [](const auto& file) { return file.first.ends_with(".h"); };
  const double least = std::ranges::all_of(after, is_header) ? 0 : kLeastShareOfKin;
  Paths kin;
  for (const auto& [share, path] : ranked) {
    if (share >= least && kin.size() < kMostKin && !outline_of(others.at(path)).functions.empty())
      kin.insert(path);
  }
  return kin;
}

Paths kin_of_change(Cache& cache, const Kernel& kernel, const Series& before, const Series& after) {
  const ScratchFolder scratch;
  Overlay overlay = make_overlay(cache, kernel, after, scratch.path() / "after");
  const Texts old = files_before(cache, kernel, before, overlay);
  Sources sources(cache, kernel, overlay);
  Texts now, others;
  for (const auto& [path, text] : old) {
    now[path] = read_file(sources.file(path));
    const fs::path folder = fs::path(path).parent_path();
    if (is_within(path, "include")) continue;
    for (const Sources::Item& item :
         path.ends_with(".h") ? sources.items_in(folder) : sources.owners_of(path)) {
      for (const std::string& object : item.is_module ? item.objects : Paths()) {
        const std::string other = object + ".c";
        if (!old.contains(other) && fs::is_regular_file(sources.file(other)))
          others[other] = read_file(sources.file(other));
      }
    }
  }
  return kin_among(others, old, now);
}

}  // namespace rdmalab
