// SPDX-License-Identifier: GPL-2.0
// The tokens of a C file, before any preprocessing.
#pragma once

#include "base/text.h"

namespace rdmalab {

struct Token {
  std::string text;
  size_t offset;
  unsigned line;
  bool begins_directive, in_directive;

  size_t end() const { return offset + text.size(); }
};

// Without the comments.
std::vector<Token> tokens_of(const std::string& text);

inline bool is_word_part(char c) {
  return isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> some) {
  return std::ranges::find(some, word) != some.end();
}

}  // namespace rdmalab
