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
std::string indent(std::string_view text, std::string_view prefix);
bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
void append(Strings& list, const Strings& more);

// The whole of `text` as a number, or nothing.
std::optional<int64_t> parse_integer(std::string_view text, int base = 10);

// Text as editors save it: drops a byte-order mark, and decodes UTF-16 that has one.
std::string without_bom(std::string text);

// The same, with CRLF and CR as newlines.
std::string as_plain_text(std::string_view text);

// Replaces what is not UTF-8, and control characters other than newline and tab.
std::string printable(std::string_view text);

}  // namespace rdmalab
