// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <deque>

#include "base/text.h"

namespace rdmalab {

// A console line without its time stamp and caller id.
std::string_view message_of(std::string_view line);
// Whether a console line begins the report of a warning, an oops, a panic or a sanitizer.
bool is_fault(std::string_view line);

// Watches what a guest's kernel prints, in bounded memory.
class Console {
 public:
  void feed(std::string_view data);

  // The last line that began with "rdmalab-mark".
  const std::string& mark() const { return mark_; }
  // What was printed from the first fault since the last call, if there was one.
  std::optional<std::string> take_fault();
  // The last lines printed since the last call.
  std::string take_recent();
  std::string tail(size_t count) const;

 private:
  void add_line(std::string line);

  std::string partial_;
  std::deque<std::string> recent_;
  Strings fault_;
  std::string mark_;
};

}  // namespace rdmalab
