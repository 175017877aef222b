// SPDX-License-Identifier: GPL-2.0
// What a broken peer does to a packet, and a careless program to a request.
#pragma once

#include "disturbance/disturbance.h"

namespace rdmalab {

// The names of packets or of requests, by their numbers.
using SampleNames = std::map<uint32_t, std::string>;

// Adds a name for each of the words in `list`, from `first` on. A lone dash is a gap.
void add_names(SampleNames& names, uint32_t first, const std::string& prefix,
               const std::string& list);
// One that has no name is its number, as "0x1a".
std::string name_in(const SampleNames& names, uint32_t number);

// Its target is one of `names`, and its action drop, repeat, delay, cut=SIZE or OFFSET=HEX.
// `noun` is "packet" or "request".
Effect edit_effect(const Disturbance& one, uint32_t key, const SampleNames& names,
                   const std::string& noun);

// The lowest `width` bytes of `value`.
std::string encoded_number(uint64_t value, size_t width, bool is_big_endian);

struct NumberField {
  size_t offset, width;
  bool is_big_endian;
};

// The action that gives it that value.
std::string alteration(const NumberField& field, uint64_t value);
// The actions that give it its boundary values, the likeliest first.
Strings boundaries_of(const std::string& bytes, const NumberField& field);

}  // namespace rdmalab
