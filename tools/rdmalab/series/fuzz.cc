// SPDX-License-Identifier: GPL-2.0
// Applies a user's diff with GNU patch, and checks where the hunks that needed fuzz have landed.

#include "base/process.h"
#include "series/series.h"

namespace rdmalab {
namespace {

// The hunks for one file, each as its lines, and all the text that patch needs for them.
struct Section {
  std::string text = {};
  std::vector<Strings> hunks = {};
};

// As 7 in "+20,7". It is 1 if the comma is missing.
int64_t length_of(const std::string& range) {
  return contains(range, ",") ? parse_integer(range.substr(range.find(',') + 1)).value_or(0) : 1;
}

std::vector<Section> sections_of(const std::string& diff) {
  std::vector<Section> sections(1);
  std::string between;
  int64_t old_lines = 0, new_lines = 0;
  for (const std::string& line : lines(diff)) {
    if (old_lines > 0 || new_lines > 0) {
      old_lines -= line.starts_with('+') || line.starts_with('\\') ? 0 : 1;
      new_lines -= line.starts_with('-') || line.starts_with('\\') ? 0 : 1;
    } else if (const Strings head = words(line); line.starts_with("@@ -") && head.size() > 2) {
      if (!between.empty() && !sections.back().hunks.empty()) sections.emplace_back();
      sections.back().hunks.emplace_back();
      old_lines = length_of(head[1]);
      new_lines = length_of(head[2]);
    } else if (!line.starts_with('\\') || !between.empty() || sections.back().hunks.empty()) {
      between += line + "\n";
      continue;
    }
    sections.back().text += std::exchange(between, {}) + line + "\n";
    sections.back().hunks.back().push_back(line);
  }
  sections.back().text += between;
  return sections;
}

// The function, or other definition, that C code in the kernel's style has reached.
struct Place {
  std::string heading = {};
  bool inside = false;

  void pass(const std::string& line) {
    const std::string code = trim(line.substr(0, line.find("/*")));
    if (line.starts_with('}')) inside = false;
    if (code.empty() || (isalpha(static_cast<unsigned char>(line[0])) == 0 && line[0] != '_') ||
        code.ends_with(':'))
      return;
    inside = !code.ends_with(';');
    if (inside) heading = join(words(code), " ");
  }

  std::string name() const {
    const Strings parts =
        words(replace_all(heading.substr(0, heading.find_first_of("({=[")), "*", " "));
    return parts.empty() ? "" : parts.back();
  }

  std::string describe() const {
    if (heading.empty()) return "before any function";
    return fmt::format("{} {}{}", inside ? "in" : "after", name(),
                       contains(heading, "(") ? "()" : "");
  }

  // diff cuts a long heading short.
  bool is(const Place& named) const {
    const bool cut = named.heading.find_first_of("({=[") == std::string::npos;
    return inside == named.inside &&
           (name() == named.name() || (cut && heading.starts_with(named.heading)));
  }
};

// `start` is the line of the patched `file` at which the hunk begins.
std::string check_landing(const std::string& title, const Strings& hunk, const fs::path& tree,
                          const std::string& file, int64_t start) {
  Place named;
  named.pass(trim(hunk[0].substr(hunk[0].find("@@", 2) + 2)));
  int64_t change = start;
  for (size_t i = 1; i < hunk.size() && (hunk[i].empty() || hunk[i][0] == ' '); ++i, ++change)
    named.pass(hunk[i].empty() ? "" : hunk[i].substr(1));

  Place landed;
  const Strings code = fs::exists(tree / file) ? lines(read_file(tree / file)) : Strings();
  for (int64_t i = 0; i < std::min(change - 1, std::ssize(code)); ++i)
    landed.pass(code[static_cast<size_t>(i)]);

  const bool is_code = file.ends_with(".c") || file.ends_with(".h");
  std::string report = fmt::format("{}, and landed at {}:{}{}", title, file, change,
                                   is_code ? ", " + landed.describe() : "");
  // Between a header's declarations, what looks like a function's heading is only a neighbour.
  if (!is_code || named.heading.empty() || landed.is(named) ||
      (file.ends_with(".h") && !landed.inside && !named.inside))
    return report;
  throw Error("{}. It belongs {}, so it is refused; rebase it:\n{}", report, named.describe(),
              indent(join(hunk, "\n"), "  "));
}

}  // namespace

Strings apply_user_patch(const UserPatch& patch, const fs::path& tree) {
  Strings notes;
  for (const Section& section : sections_of(patch.diff)) {
    const Output output = capture(
        {words(fmt::format(
             "patch -p{} --unified --batch --forward --no-backup-if-mismatch --reject-file=-",
             patch.strip)),
         {{"LC_ALL", "C"}, {"QUOTING_STYLE", "literal"}},
         tree},
        section.text);
    if (output.status != 0) {
      throw Error("the patch {} does not apply; rebase it, or try it with or without --stock\n{}",
                  patch.name, indent(output.out + output.err, "  "));
    }
    std::string file;
    for (const std::string& line : lines(output.out)) {
      constexpr std::string_view kFile = "patching file ";
      if (line.starts_with(kFile)) file = line.substr(kFile.size());
      size_t hunk = 0;
      int start = 0, fuzz = 0;
      // NOLINTNEXTLINE(cert-err34-c): these are patch's own numbers
      if (sscanf(line.c_str(), "Hunk #%zu succeeded at %d with fuzz %d", &hunk, &start, &fuzz) != 3)
        continue;
      notes.push_back(
          check_landing(fmt::format("{}: hunk {} needed fuzz {}", patch.name, hunk, fuzz),
                        section.hunks.at(hunk - 1), tree, file, start));
    }
  }
  return notes;
}

}  // namespace rdmalab
