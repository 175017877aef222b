// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rdmalab {

using Strings = std::vector<std::string>;

// Keeps empty parts, except after a final separator.
Strings split(std::string_view text, char separator);
Strings lines(std::string_view text);
Strings words(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string trim(std::string_view text);
std::string replace_all(const std::string& text, std::string_view from, std::string_view to);
// Text as editors save it, without a byte-order mark, and with CRLF and CR as newlines.
std::string as_plain_text(std::string bytes);
std::string indent(std::string_view text, std::string_view prefix);
// As a shell takes them.
std::string shell_text(const Strings& argv);
// The part of `text` after `before` and up to `after`. Empty without `before`.
std::string text_between(const std::string& text, const std::string& before,
                         const std::string& after);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool contains(const Strings& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

// The whole of `text` as a number, or nothing.
std::optional<int64_t> parse_integer(std::string_view text, int base = 10);

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// A member of each item, such as the names in a table.
template <typename Items, typename Member>
Strings each(const Items& items, Member member) {
  Strings values;
  for (const auto& item : items) values.emplace_back(item.*member);
  return values;
}

}  // namespace rdmalab
