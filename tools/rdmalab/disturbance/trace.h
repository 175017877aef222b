// SPDX-License-Identifier: GPL-2.0
// What lab_disturb has seen of one piece of work.
#pragma once

#include <map>

#include "base/text.h"
#include "disturb/lab_disturb.h"

namespace rdmalab {

// The closeness of a place at a changed line, of a changed function, and of a caller of one.
inline constexpr uint32_t kAtChange = 100, kInChange = 50, kAboveChange = 20;

struct Trace {
  // A packet or a request
  struct Sample {
    uint32_t number, nth, size;
    bool is_packet;
    double closeness;   // to the change, of the code that it has led to; up to 1
    std::string bytes;  // the first ones
  };

  std::map<uint32_t, uint32_t> counts = {};  // by keys
  std::vector<bool> met = {};                // for each step of the plan
  // Only of a survey
  std::vector<Sample> samples = {};
  std::vector<lab_read> reads = {};
  // The counters of the change, since the guest's start
  std::vector<uint32_t> lines = {};

  uint32_t count(uint32_t key) const { return counts.contains(key) ? counts.at(key) : 0; }
};

// From the files of those names. `survey` is empty unless it was one.
Trace read_trace(const std::string& trace, const std::string& survey, size_t steps);

}  // namespace rdmalab
