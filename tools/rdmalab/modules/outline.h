// SPDX-License-Identifier: GPL-2.0
// The functions, statements and macros of a C file, as far as its own text shows them.
#pragma once

#include <map>
#include <set>

#include "base/text.h"

namespace rdmalab {

struct Outline {
  // Where a counter can go without a change of meaning.
  struct Place {
    enum Form {
      kStatement,
      kBody,       // the one statement of an "if" or a loop
      kCondition,  // at the end of a "do"
    };
    size_t offset;
    Form form;
  };
  // One of a function's.
  struct Line {
    size_t place;
    bool is_code;         // as opposed to a declaration, a label or a brace
    size_t place_before;  // where a statement would run that stood just above this line
  };
  struct Function {
    std::string name;
    std::map<unsigned, Line> lines = {};
  };
  struct Macro {
    std::string name;
    std::set<unsigned> lines = {};
  };

  // Of each line that has any, without the comments
  std::map<unsigned, Strings> tokens;
  std::vector<Place> places;  // in the order of the text
  std::vector<Function> functions;
  std::vector<Macro> macros;
};

Outline outline_of(const std::string& text);

// `text` with a counter at each of `places`, whose number is `first` plus that of the place. Its
// lines keep their numbers.
std::string with_counters(const std::string& text, const Outline& outline,
                          const std::set<size_t>& places, size_t first);

}  // namespace rdmalab
