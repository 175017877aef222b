// SPDX-License-Identifier: GPL-2.0
#include "modules/change.h"

namespace rdmalab {
namespace {

bool is_c(const fs::path& path) {
  return path.extension() == ".c" || path.extension() == ".h";
}

std::string text_or_nothing(const fs::path& file) {
  return fs::is_regular_file(file) ? read_file(file) : "";
}

// The lines of all #defines, with those that continue them.
Strings definitions_in(const std::string& text) {
  Strings found = lines(replace_all(text, "\\\n", ""));
  std::erase_if(found, [](const std::string& line) { return !contains(line, "define"); });
  return found;
}

// Only then can files that the change does not touch have changed lines.
bool changes_shared_macro(const std::string& path, const std::string& was, const std::string& is) {
  return path.ends_with(".h") && definitions_in(was) != definitions_in(is);
}

bool is_only_in_modules(Sources& sources, const fs::path& path) {
  if (is_staged(path)) return true;
  const Sources::Items owners = sources.owners_of(path);
  return !owners.empty() && std::ranges::all_of(owners, &Sources::Item::is_module);
}

}  // namespace

Texts files_before(Cache& cache, const Kernel& kernel, const Series& other, Overlay& overlay) {
  const ScratchFolder scratch;
  Overlay old;
  try {
    old = make_overlay(cache, kernel, other, scratch.path() / "other");
  } catch (const Error&) {
    // The user's change may be what lets our patches apply.
    Series stock = other;
    stock.stock = true;
    old = make_overlay(cache, kernel, stock, scratch.path() / "other");
  }
  const Sources then(cache, kernel, old), now(cache, kernel, overlay);
  Paths paths = overlay.changed;
  paths.insert(old.changed.begin(), old.changed.end());
  Texts before;
  for (const std::string& path : paths) {
    if (!is_c(path) && !path.ends_with(".S")) continue;
    const std::string was = text_or_nothing(then.file(path)), is = text_or_nothing(now.file(path));
    if (was == is || is.empty()) continue;
    before[path] = was;
    put_file(overlay.folder / path, is);
    overlay.changed.insert(path);
  }
  return before;
}

CoveragePlan count_change(Sources& sources, Texts before, bool own_kernel, const fs::path& copies) {
  const fs::path& top = sources.overlay.folder;
  Strings uncounted;
  for (const auto& [path, was] : Texts(before)) {
    Texts now = {{path, read_file(top / path)}};
    if (is_c(path) && (!own_kernel || is_only_in_modules(sources, path))) {
      put_file(copies / path, now[path]);
      continue;
    }
    before.erase(path);
    if (!is_c(path)) {
      uncounted.push_back(path + ", which is not C");
    } else if (std::ranges::any_of(add_counters({{path, was}}, now).functions,
                                   [](const auto& one) { return !one.changed.empty(); })) {
      uncounted.push_back(path + ", which the kernel's image may have");
    }
  }
  Texts files;
  for (const auto& [path, was] : before) files[path] = read_file(top / path);
  if (std::ranges::any_of(before, [&](const auto& one) {
        return changes_shared_macro(one.first, one.second, files.at(one.first));
      })) {
    for (const fs::path& path : files_below(top)) {
      if (is_c(path)) files[path] = read_file(top / path);
    }
  }
  CoveragePlan plan = add_counters(before, files);
  append(plan.uncounted, uncounted);
  for (const auto& [path, text] : files) write_file(top / path, text);
  return plan;
}

Hooks hook_files(Sources& sources, const Paths& files, const CoveragePlan& plan, bool own_kernel,
                 const fs::path& copies) {
  const Strings changed = each(plan.changed_functions(), &CountedFunction::name);
  Hooks hooks;
  for (const std::string& path : files) {
    const fs::path file = sources.overlay.folder / path;
    if (!fs::is_regular_file(file) || (own_kernel && !is_only_in_modules(sources, path))) continue;
    const std::string text = read_file(file);
    if (!fs::exists(copies / path)) put_file(copies / path, text);
    write_file(file, with_hooks(path, text, changed, hooks));
  }
  return hooks;
}

}  // namespace rdmalab
