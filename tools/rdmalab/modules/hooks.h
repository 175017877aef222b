// SPDX-License-Identifier: GPL-2.0
// The places in a C file at which lab_disturb can act.
#pragma once

#include "base/text.h"

namespace rdmalab {

// What stands for a call at the two ends of a function.
inline constexpr const char* kEntry = "entry";
inline constexpr const char* kExit = "exit";
// And for one in a hook that reads the operands of a comparison
inline constexpr const char* kComparison = "if";

// A statement, by its function and its first call. All those of one name are one place, which is
// then the same on both sides of a change.
struct Hook {
  std::string file, function, call;
  unsigned line = 0;
  bool reads = false;  // it only tells of the number that `call` has converted or compared

  std::string place() const { return function + ":" + call; }
  uint32_t number() const;
};

using Hooks = std::vector<Hook>;

// As lab_disturb knows it.
uint32_t number_of_place(const std::string& place);

// Whether a call of that function can be failed only where its file has hooks.
bool is_failed_by_hook(const std::string& call);

// `text` is that of `file`, and may have counters. Adds to `hooks`. The comparisons of the
// functions in `changed` get hooks too.
std::string with_hooks(const std::string& file, const std::string& text, const Strings& changed,
                       Hooks& hooks);

std::string hooks_text(const Hooks& hooks);
Hooks hooks_from(const std::string& text);

}  // namespace rdmalab
