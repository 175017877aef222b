// SPDX-License-Identifier: GPL-2.0
#include "modules/coverage.h"

#include "base/json.h"
#include "base/process.h"
#include "modules/outline.h"
#include "watch/lab_counts.h"

namespace rdmalab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CountedFunction, file, name, line, entry, code, changed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CoveragePlan, functions, counters, uncounted)

namespace {

using LineNumbers = std::set<unsigned>;
using Names = std::set<std::string>;

struct Hunk {
  LineNumbers removed, added;
  unsigned start;  // the line that is now at its place
};

// Of the tokens, so that comments and white space are no change.
std::vector<Hunk> hunks_between(const Outline& before, const Outline& after) {
  std::array<std::vector<unsigned>, 2> numbers;
  std::array<Fd, 2> files;
  for (size_t side = 0; side < 2; ++side) {
    std::string text;
    for (const auto& [number, tokens] : (side == 0 ? before : after).tokens) {
      numbers.at(side).push_back(number);
      text += join(tokens, " ") + "\n";
    }
    numbers.at(side).push_back(UINT_MAX);
    files.at(side) = memory_file(text);
  }
  Strings argv = {"diff", "--text", "--unchanged-group-format="};
  for (const char* kind : {"old", "new", "changed"})
    argv.push_back(fmt::format("--{}-group-format=%de %dn %dE %dN\n", kind));
  for (const Fd& file : files) argv.push_back(fmt::format("/dev/fd/{}", file.get()));
  const Output diff = capture({.argv = argv, .inherit = {files[0].get(), files[1].get()}});
  if (diff.status > 1) throw Error("diff failed: {}", diff.err);

  std::vector<Hunk> hunks;
  for (const std::string& line : lines(diff.out)) {
    const Strings word = words(line);
    const auto range = [&](size_t side) {
      const auto first = numbers.at(side).begin() + std::stol(word.at(2 * side));
      return LineNumbers(first, first + std::stol(word.at(2 * side + 1)));
    };
    hunks.push_back({range(0), range(1), numbers[1].at(std::stoul(word.at(2)))});
  }
  return hunks;
}

struct SourceFile {
  Outline now, before = {};
  std::vector<Hunk> hunks = {};
  Names macros = {};  // the changed ones that it can see
};

bool has_any(const LineNumbers& lines, const LineNumbers& some) {
  return std::ranges::any_of(some, [&](unsigned line) { return lines.contains(line); });
}

Names changed_macros(const SourceFile& file) {
  Names names;
  for (const Hunk& hunk : file.hunks) {
    for (const auto& macro : file.now.macros) {
      if (has_any(macro.lines, hunk.added)) names.insert(macro.name);
    }
    for (const auto& macro : file.before.macros) {
      if (has_any(macro.lines, hunk.removed)) names.insert(macro.name);
    }
  }
  return names;
}

bool uses_macro(const SourceFile& file, unsigned line) {
  return std::ranges::any_of(file.now.tokens.at(line),
                             [&](const std::string& token) { return file.macros.contains(token); });
}

bool can_include(const fs::path& user, const fs::path& file) {
  return user == file || (file.extension() == ".h" &&
                          (is_within(file, "include") || is_within(user, file.parent_path())));
}

// Adds the files that use a changed macro, also by way of another macro.
void follow_macros(const Texts& texts, std::map<std::string, SourceFile>& files) {
  std::vector<std::pair<std::string, std::string>> changed;
  for (const auto& [path, file] : files) {
    for (const std::string& name : changed_macros(file)) changed.emplace_back(path, name);
  }
  for (size_t i = 0; i < changed.size(); ++i) {
    const auto [home, name] = changed[i];
    for (const auto& [path, text] : texts) {
      if (!can_include(path, home) || !contains(text, name)) continue;
      if (!files.contains(path)) files[path].now = outline_of(text);
      SourceFile& file = files[path];
      if (!file.macros.insert(name).second) continue;
      for (const auto& macro : file.now.macros) {
        if (std::ranges::any_of(macro.lines, [&](unsigned line) { return uses_macro(file, line); }))
          changed.emplace_back(path, macro.name);
      }
    }
  }
}

// Whether `lines` have code of the function of that name. Nothing if they have no part of it.
std::optional<bool> has_code_of(const Outline& outline, const std::string& name,
                                const LineNumbers& lines) {
  std::optional<bool> found;
  for (const auto& function : outline.functions) {
    if (function.name != name) continue;
    for (const auto& [number, line] : function.lines) {
      if (lines.contains(number)) found = found.value_or(false) || line.is_code;
    }
  }
  return found;
}

// By places. A declaration, a label or a brace counts only if nothing else has changed.
CountedFunction::Lines changed_in(const SourceFile& file, const Outline::Function& function) {
  CountedFunction::Lines code, rest;
  for (const auto& [number, line] : function.lines) {
    const auto adds_it = [number = number](const Hunk& hunk) {
      return hunk.added.contains(number);
    };
    if (uses_macro(file, number) || std::ranges::any_of(file.hunks, adds_it))
      (line.is_code ? code : rest)[number] = line.place;
  }
  for (const Hunk& hunk : file.hunks) {
    const auto next = function.lines.lower_bound(hunk.start);
    const std::optional<bool> lost = has_code_of(file.before, function.name, hunk.removed);
    if (lost && next != function.lines.end() && hunk.start >= function.lines.begin()->first &&
        !has_code_of(file.now, function.name, hunk.added).value_or(false))
      (*lost ? code : rest).try_emplace(next->first, next->second.place_before);
  }
  return code.empty() ? rest : code;
}

// Such a macro's code is in no function of the text.
Strings macros_that_define_functions(const SourceFile& file) {
  Strings names;
  const Names changed = changed_macros(file);
  for (const auto& macro : file.now.macros) {
    std::string body;  // without the "#", it reads as C
    for (const unsigned line : macro.lines) body += join(file.now.tokens.at(line), " ") + " ";
    if (changed.contains(macro.name) && contains(body, " static ") &&
        !outline_of(replace_all(body, "#", "")).functions.empty())
      names.push_back(macro.name);
  }
  return names;
}

}  // namespace

std::string CoveragePlan::text() const {
  return nlohmann::json(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

CoveragePlan CoveragePlan::from_text(const std::string& text) {
  return nlohmann::json::parse(text);
}

CoveragePlan add_counters(const Texts& before, Texts& files) {
  std::map<std::string, SourceFile> sources;
  for (const auto& [path, text] : before) {
    SourceFile& file = sources[path] = {outline_of(files[path]), outline_of(text)};
    file.hunks = hunks_between(file.before, file.now);
  }
  follow_macros(files, sources);

  CoveragePlan plan;
  Texts counted;
  for (const auto& [path, file] : sources) {
    for (const std::string& name : macros_that_define_functions(file))
      plan.uncounted.push_back(fmt::format("{} in {}, which defines functions", name, path));
    std::set<size_t> places;
    const auto counter = [&](size_t place) { return *places.insert(place).first + plan.counters; };
    // Counters in a header would make all its users compile again, for a mere comment too.
    const bool whole = before.contains(path) && (!path.ends_with(".h") || !file.hunks.empty());
    for (const auto& function : file.now.functions) {
      const CountedFunction::Lines changed = changed_in(file, function);
      if (!whole && changed.empty()) continue;
      const auto& [first, start] = *function.lines.begin();
      CountedFunction one{path, function.name, first, counter(start.place_before)};
      for (const auto& [number, place] : changed) one.changed[number] = counter(place);
      for (const auto& [number, line] : function.lines) {
        if (whole && line.is_code) one.code[number] = counter(line.place);
      }
      plan.functions.push_back(one);
    }
    if (places.empty()) continue;
    counted[path] = with_counters(files[path], file.now, places, plan.counters);
    // With room to grow, an edit of one file seldom moves the counters of the next.
    plan.counters += (*places.rbegin() / LAB_COUNTS_PER_CHUNK + 1) * LAB_COUNTS_PER_CHUNK;
  }
  if (plan.counters > size_t{LAB_COUNTS_CHUNKS} * LAB_COUNTS_PER_CHUNK) {
    plan = {.uncounted = {
                fmt::format("all of it, which is past the limit of {} files", LAB_COUNTS_CHUNKS)}};
    counted.clear();
  }
  files = counted;
  return plan;
}

std::vector<CountedFunction> CoveragePlan::changed_functions() const {
  std::vector<CountedFunction> changed;
  std::ranges::copy_if(functions, std::back_inserter(changed),
                       [](const CountedFunction& function) { return !function.changed.empty(); });
  return changed;
}

std::vector<unsigned> Coverage::changed_lines(const CountedFunction& function, bool ran) const {
  std::vector<unsigned> numbers;
  for (const auto& [number, counter] : function.changed) {
    if ((counts.at(counter) > 0) == ran) numbers.push_back(number);
  }
  return numbers;
}

bool Coverage::is_untested() const {
  const auto has_run = [&](const auto& function) { return !changed_lines(function, true).empty(); };
  return plan.uncounted.empty() && !plan.changed_functions().empty() &&
         std::ranges::none_of(plan.functions, has_run);
}

}  // namespace rdmalab
