// SPDX-License-Identifier: GPL-2.0
// What the conditions of a C file compare.
#pragma once

#include "modules/tokens.h"

namespace rdmalab {

struct Relation {
  size_t offset, end;  // of both operands, and all between them
  Token sign;
};

// Those of each "if" whose operands are plain from the text. It leaves out the arguments of macros
// that may need a constant.
std::vector<Relation> relations_in(const std::string& text);

}  // namespace rdmalab
