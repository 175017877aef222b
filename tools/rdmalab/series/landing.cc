// SPDX-License-Identifier: GPL-2.0
#include "series/landing.h"

#include <fmt/core.h>

#include "base/codec.h"

namespace rdmalab {
namespace {

constexpr size_t kShownLines = 24;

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

bool is_c_file(const std::string& file) {
  return file.ends_with(".c") || file.ends_with(".h");
}

}  // namespace

Landing::Landing(const Strings& hunk, bool reverse, std::string file, const std::string& content)
    : hunk_(hunk), file_(std::move(file)), code_(lines(content)) {
  Place named;
  named.pass(trim(hunk[0].substr(hunk[0].find("@@", 2) + 2)));
  for (size_t i = 1; i < hunk.size() && (hunk[i].empty() || hunk[i][0] == ' '); ++i, ++context_)
    named.pass(hunk[i].empty() ? "" : hunk[i].substr(1));
  function_ = named.describe();

  Place place;
  for (size_t i = 0; i <= code_.size(); ++i) {
    // Between a header's declarations, what looks like a function's heading is only a neighbour.
    is_home_.push_back(!is_c_file(file_) || named.heading.empty() || place.is(named) ||
                       (file_.ends_with(".h") && !place.inside && !named.inside));
    is_inside_.push_back(place.inside);
    if (i < code_.size()) place.pass(code_[i]);
  }

  for (size_t i = 1; i < hunk.size(); ++i) {
    const char sign = hunk[i].empty() ? ' ' : hunk[i][0];
    if (sign == ' ' || sign == (reverse ? '+' : '-'))
      expected_.push_back(hunk[i].empty() ? "" : hunk[i].substr(1));
  }
  const std::string range = words(hunk[0]).at(reverse ? 2 : 1);
  stated_ = parse_integer(range.substr(1, range.find(',') - 1)).value_or(1);
}

size_t Landing::lines_above_change(int64_t start) const {
  return static_cast<size_t>(std::clamp<int64_t>(start + context_ - 1, 0, std::ssize(code_)));
}

bool Landing::strays_at(int64_t start) const {
  return !belongs_at(start) && is_inside_[lines_above_change(start)];
}

std::string Landing::place_at(int64_t start) const {
  Place landed;
  for (size_t i = 0; i < lines_above_change(start); ++i) landed.pass(code_[i]);
  return fmt::format("{}:{}{}", file_, start + context_,
                     is_c_file(file_) ? ", " + landed.describe() : "");
}

// Each line of the hunk votes for the starts that would put it on or near a line like it. A line
// that is all over the file has little say.
int64_t Landing::nearest() const {
  constexpr int64_t kSlack = 3;
  std::map<Strings, std::vector<int64_t>> numbers;
  int64_t number = 0;
  for (const std::string& line : code_) numbers[words(line)].push_back(++number);
  std::map<int64_t, double> votes = {{std::min(stated_, number), 0}};
  int64_t row = 0;
  for (const std::string& line : expected_) {
    const std::vector<int64_t>& alike = numbers[words(line)];
    for (const int64_t at : alike) {
      for (int64_t off = -kSlack; off <= kSlack; ++off)
        votes[at - row + off] += 1 / static_cast<double>(std::ssize(alike) * (1 + std::abs(off)));
    }
    if (++row == kShownLines) break;
  }
  const auto rank = [&](const auto& vote) {
    return std::pair(vote.second * (belongs_at(vote.first) ? 4 : 1),
                     -std::abs(vote.first - stated_));
  };
  return std::max<int64_t>(1, std::ranges::max_element(votes, {}, rank)->first);
}

bool Landing::resembles_another_place(int64_t start) const {
  const auto is_telling = [](const std::string& line) {
    return std::ranges::any_of(line, [](unsigned char c) { return isalnum(c) != 0; });
  };
  const int64_t telling = std::ranges::count_if(expected_, is_telling);
  for (int64_t at = 1; at + std::ssize(expected_) - 1 <= std::ssize(code_); ++at) {
    if (std::abs(at - start) < std::ssize(hunk_) || strays_at(at)) continue;
    int64_t alike = 0;
    auto line = code_.begin() + at - 1;
    for (const std::string& wanted : expected_)
      alike += wanted == *line++ && is_telling(wanted) ? 1 : 0;
    if (2 * alike > telling) return true;
  }
  return false;
}

std::string Landing::beside_nearest_lines() const {
  Strings shown = hunk_;
  if (shown.size() > kShownLines) shown.resize(kShownLines), shown.emplace_back("...");
  std::string text = indent(join(shown, "\n"), "  ");
  if (code_.empty()) return printable(text) + "the kernel's file is empty\n";
  text += "the kernel's nearest lines, with ! where the hunk has no such line:\n";
  const auto start = static_cast<size_t>(nearest());
  const size_t end = start + std::clamp<size_t>(expected_.size(), 1, kShownLines);
  for (size_t number = start; number < end && number <= code_.size(); ++number) {
    const std::string& line = code_[number - 1];
    text += fmt::format("{:>6} {} {}\n", number, contains(expected_, line) ? ' ' : '!', line);
  }
  return printable(text);
}

}  // namespace rdmalab
