// SPDX-License-Identifier: GPL-2.0
#include "util/text.h"

#include <iconv.h>

#include <algorithm>
#include <charconv>

#include "util/error.h"

namespace rdmalab {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

// The length of the UTF-8 character that `text` starts with, or 0.
size_t character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first >= ' ' || first == '\n' || first == '\t' ? 1 : 0;
  const size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
  if (first < 0xc2 || first > 0xf4 || text.size() < length) return 0;

  uint32_t code = first & (0xffU >> (length + 1));
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return overlong || reserved || code > 0x10ffff ? 0 : length;
}

std::string from_utf16(std::string text) {
  std::string result(text.size() * 2, '\0');
  char* in = text.data();
  char* out = result.data();
  size_t in_left = text.size();
  size_t out_left = result.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) throw Error("the text starts as UTF-16 but is not; save it as UTF-8");
  result.resize(result.size() - out_left);
  return result;
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

Strings lines(std::string_view text) {
  Strings all = split(text, '\n');
  for (std::string& line : all) {
    while (line.ends_with('\r')) line.pop_back();
  }
  return all;
}

Strings words(std::string_view text) {
  Strings all;
  for (size_t at = text.find_first_not_of(kSpace); at != std::string_view::npos;) {
    const size_t end = text.find_first_of(kSpace, at);
    all.emplace_back(text.substr(at, end - at));
    at = text.find_first_not_of(kSpace, end);
  }
  return all;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(kSpace) - first + 1));
}

std::string replace_all(const std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  size_t done = 0;
  for (size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size()) {
    result.append(text, done, at - done).append(to);
  }
  return result.append(text, done);
}

std::string indent(std::string_view text, std::string_view prefix) {
  std::string result;
  for (const std::string& line : lines(text)) result.append(prefix).append(line).append("\n");
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

void append(Strings& list, const Strings& more) {
  list.insert(list.end(), more.begin(), more.end());
}

std::optional<int64_t> parse_integer(std::string_view text, int base) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string without_bom(std::string text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return from_utf16(std::move(text));
  return std::move(text.erase(0, text.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

std::string as_plain_text(std::string_view text) {
  return replace_all(replace_all(without_bom(std::string(text)), "\r\n", "\n"), "\r", "\n");
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = character_length(text);
    result += length != 0 ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace rdmalab
