// SPDX-License-Identifier: GPL-2.0
#include "modules/relations.h"

#include <span>

namespace rdmalab {
namespace {

using Tokens = std::span<const Token>;

// The indexes of those that are outside all brackets. It ends at a bracket that closes too many.
std::vector<size_t> outermost(Tokens tokens) {
  std::vector<size_t> found;
  int depth = 0;
  for (size_t i = 0; i < tokens.size() && depth >= 0; ++i) {
    if (is_one_of(tokens[i].text, {")", "]", "}"})) --depth;
    if (depth <= 0) found.push_back(i);
    if (is_one_of(tokens[i].text, {"(", "[", "{"})) ++depth;
  }
  return found;
}

// NOLINTNEXTLINE(misc-no-recursion)
void add_relations(Tokens tokens, std::vector<Relation>& all) {
  const std::vector<size_t> outer = outermost(tokens);
  const auto having = [&](std::initializer_list<std::string_view> texts) {
    std::vector<size_t> some = outer;
    std::erase_if(some, [&](size_t i) { return !is_one_of(tokens[i].text, texts); });
    return some;
  };
  if (!having({",", "=", "?"}).empty()) return;
  if (const auto joints = having({"&&", "||"}); !joints.empty()) {
    add_relations(tokens.first(joints[0]), all);
    return add_relations(tokens.subspan(joints[0] + 1), all);
  }
  if (const auto signs = having({"<", ">", "<=", ">=", "==", "!="}); !signs.empty()) {
    if (signs.size() == 1 && having({"&", "|", "^"}).empty())
      all.push_back({tokens.front().offset, tokens.back().end(), tokens[signs[0]]});
    return;
  }
  const size_t open = having({"!", "likely", "unlikely", "WARN_ON", "WARN_ON_ONCE"}).size();
  if (outer.size() == open + 2 && tokens[open].text == "(")
    add_relations(tokens.subspan(open + 1, tokens.size() - open - 2), all);
}

}  // namespace

std::vector<Relation> relations_in(const std::string& text) {
  const std::vector<Token> tokens = tokens_of(text);
  std::vector<Relation> all;
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i].text != "if" || tokens[i].in_directive || tokens[i + 1].text != "(") continue;
    const Tokens rest = Tokens(tokens).subspan(i + 2),
                 condition = rest.first(outermost(rest).back());
    if (std::ranges::none_of(condition, &Token::in_directive)) add_relations(condition, all);
  }
  return all;
}

}  // namespace rdmalab
