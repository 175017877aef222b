// SPDX-License-Identifier: GPL-2.0
// Where a hunk that needed fuzz has landed.

#include "series/user_patch.h"

namespace rdmalab {
namespace {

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

}  // namespace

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
  throw Refusal("{}. It belongs {}, so it is refused; rebase it:\n{}", report, named.describe(),
                indent(join(hunk, "\n"), "  "));
}

}  // namespace rdmalab
