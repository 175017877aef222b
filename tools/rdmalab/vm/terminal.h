// SPDX-License-Identifier: GPL-2.0
#pragma once

namespace rdmalab {

// While it lives, every key goes to the guest, Ctrl-C too. The settings come back on a signal as
// well.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();
};

}  // namespace rdmalab
