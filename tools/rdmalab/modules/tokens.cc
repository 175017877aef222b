// SPDX-License-Identifier: GPL-2.0
#include "modules/tokens.h"

namespace rdmalab {
namespace {

// The end of the token, comment or space at `at`.
size_t end_of(const std::string& text, size_t at) {
  const auto after = [&](const char* mark, size_t length) {
    return std::min(text.find(mark, at + 2), text.size() - length) + length;
  };
  if (text.compare(at, 2, "/*") == 0) return after("*/", 2);
  if (text.compare(at, 2, "//") == 0) return after("\n", 0);
  if (text.compare(at, 2, "\\\n") == 0) return at + 2;
  if (text.compare(at, 3, "\\\r\n") == 0) return at + 3;
  if (is_one_of(text.substr(at, 2), {"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}))
    return at + 2;
  size_t end = at + 1;
  if (text[at] == '"' || text[at] == '\'') {
    while (end < text.size() && text[end] != text[at] && text[end] != '\n')
      end += text[end] == '\\' ? 2U : 1U;
    return std::min(end < text.size() && text[end] == '\n' ? end : end + 1, text.size());
  }
  while (is_word_part(text[at]) && end < text.size() && is_word_part(text[end])) ++end;
  return end;
}

}  // namespace

std::vector<Token> tokens_of(const std::string& text) {
  std::vector<Token> tokens;
  unsigned line = 1;
  bool in_directive = false;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = end_of(text, at);
    const std::string part = text.substr(at, end - at);
    const bool begins = part == "#" && !in_directive;
    in_directive = (in_directive || begins) && part != "\n";
    if (isspace(static_cast<unsigned char>(part[0])) == 0 && part[0] != '\\' &&
        !part.starts_with("/*") && !part.starts_with("//"))
      tokens.push_back({part, at, line, begins, in_directive});
    line += static_cast<unsigned>(std::ranges::count(part, '\n'));
  }
  return tokens;
}

}  // namespace rdmalab
