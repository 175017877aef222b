// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/text.h"

namespace rdmalab {

// The width and speed of a cable, or what one end of it can do.
struct CableKind {
  unsigned lanes = 0;      // 0 where a file does not say
  std::string speed = {};  // such as "QDR"; empty where a file does not say

  // With 4xQDR for what is not said.
  std::string name() const;
  unsigned mbps() const;
  // The lower of each.
  CableKind& operator&=(const CableKind& other);
};

// From ibnetdiscover's "4xFDR", or ibsim's "4x" and "14G". Returns whether `word` is any of them.
bool read_kind_word(const std::string& word, CableKind& kind);
// From a mask of ibsim's, whose `key` is 'w', 's' or 'e'. Throws if it is none.
void read_kind_mask(char key, const std::string& value, CableKind& kind);

}  // namespace rdmalab
