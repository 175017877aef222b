// SPDX-License-Identifier: GPL-2.0
#include "suite/tap.h"

#include "base/codec.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr size_t kLongestTapLine = 1000;
constexpr size_t kKeptComments = 4000;

}  // namespace

void TapReader::add_output(std::string_view data) {
  for (const char c : data) {
    ++offset_;
    if (c == '\n') {
      take_line(std::exchange(line_, {}));
      line_offset_ = offset_;
    } else if (c != '\r' && line_.size() < kLongestTapLine) {
      line_ += c;
    }
  }
}

void TapReader::finish() {
  if (!line_.empty()) take_line(std::exchange(line_, {}));
}

// Some programs explain a failure before its line, and others after it.
void TapReader::note(std::string_view text) {
  comments_ += text;
  if (comments_.size() > kKeptComments) comments_.erase(0, comments_.size() - kKeptComments);
  if (points_.empty()) return;
  Result& last = points_.back().result;
  if (last.verdict == Verdict::kFailed && last.detail.size() < 2 * kKeptComments)
    last.detail += text.substr(0, kKeptComments);
}

void TapReader::take_line(std::string line) {
  static const Pattern kPlan(R"(^1\.\.([0-9]+) *(# *(skip[^ ]*)? *(.*))?$)");
  if (line_offset_ == 0 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
  const bool ok = !line.starts_with("not ");
  const std::string rest = line.substr(ok ? 0 : 4) + " ";
  // Until a program has shown that it speaks TAP, only a numbered line is a test.
  const bool is_tap = has_version_ || plan_ || count_ > 0;
  if (rest.starts_with("ok ") && (is_tap || isdigit(static_cast<unsigned char>(rest[3])) != 0)) {
    add_point(ok, rest.substr(3));
  } else if (line.starts_with("TAP version ") || line.starts_with("KTAP version ")) {
    has_version_ = true;
  } else if (line.starts_with("Bail out!")) {
    bail_ = line;
  } else if (const Strings plan = line.starts_with("1..") ? kPlan.find(line) : Strings();
             !plan.empty()) {
    plan_ = parse_integer(plan[1]).value_or(INT64_MAX);
    if (plan_ == 0) skipped_ = plan[4].empty() ? "it plans no test" : plan[4];
  } else {
    if (line.starts_with("#  RUN ") && line.ends_with(" ...")) running_ = words(line).at(2);
    note(line + "\n");
  }
}

void TapReader::add_point(bool ok, const std::string& rest) {
  static const Pattern kDirective(R"((^| )# *(skip|todo|xfail|xpass)[^ ]* *(.*)$)");
  if (++count_ > kMostTapTests) return;
  std::string text = printable(rest);
  text.erase(0, text.find_first_not_of("0123456789"));
  Result result{"", ok ? Verdict::kPassed : Verdict::kFailed, ok ? "" : comments_, {}, !ok};
  if (const Strings directive = kDirective.find(text); !directive.empty()) {
    text.resize(text.size() - directive[0].size());
    const bool skips = tolower(directive[2][0]) == 's', todo = tolower(directive[2][0]) == 't';
    if (skips || (todo && !ok))
      result = {"", Verdict::kSkipped, trim((todo ? "to do: " : "") + directive[3])};
    // kselftest.h prints the name after the directive, and its harness on a line before.
    if (!todo && trim(text).empty()) text = running_.empty() ? directive[3] : running_;
    if (result.verdict == Verdict::kSkipped && result.detail.empty())
      result.detail = "it gives no reason";
  }
  // Any other comment may differ from run to run, as a time does.
  text = trim(replace_all(text.substr(0, text.find(" # ")), "\\#", "#"));
  result.name = text.starts_with('-') ? trim(text.substr(1)) : text;
  if (result.name.empty() || names_.contains(result.name))
    result.name = trim(fmt::format("{} {}", result.name, count_));
  names_.insert(result.name);
  result.seconds = seconds_since(std::exchange(last_, Clock::now()));
  points_.push_back({result, line_offset_});
  comments_.clear();
  running_.clear();
}

std::string TapReader::flaw() const {
  if (!bail_.empty()) return bail_;
  if (count_ > kMostTapTests)
    return fmt::format("it has more than the limit of {} tests", kMostTapTests);
  if (plan_ && std::cmp_not_equal(*plan_, count_))
    return fmt::format("it planned {} tests, and ran {}", *plan_, count_);
  return has_version_ && !plan_ ? "it printed no plan" : "";
}

}  // namespace rdmalab
