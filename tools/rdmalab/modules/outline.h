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
  // The use of a function or of a macro, up to its closing bracket.
  struct Call {
    std::string name;
    unsigned line;
    size_t offset, end;
    size_t place;  // of its statement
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
    std::vector<Call> calls = {};
  };
  struct Macro {
    std::string name;
    std::set<unsigned> lines = {};
  };

  // Where a function names a member, or a variable of its file.
  struct Use {
    std::string name, function;
    unsigned line;
  };

  // Of each line that has any, without the comments
  std::map<unsigned, Strings> tokens;
  std::vector<Place> places;  // in the order of the text
  std::vector<Function> functions;
  std::vector<Macro> macros;

  std::vector<Use> uses_of_data() const;
};

Outline outline_of(const std::string& text);

// What makes `expression` run at a place of that form, if it is put there.
std::string insertion(Outline::Place::Form form, const std::string& expression);
// `text` with those at their offsets, and after `prologue`. Its lines keep their numbers.
std::string with_insertions(const std::string& text, const std::string& prologue,
                            const std::multimap<size_t, std::string>& insertions);

// `text` with a counter at each of `places`, whose number is `first` plus that of the place.
std::string with_counters(const std::string& text, const Outline& outline,
                          const std::set<size_t>& places, size_t first);

}  // namespace rdmalab
