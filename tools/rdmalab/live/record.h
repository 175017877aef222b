// SPDX-License-Identifier: GPL-2.0
// The records of raw dumps, as named fields.
#pragma once

#include <rdma/rdma_raw_dump.h>

#include <deque>

#include "base/json.h"
#include "base/text.h"

namespace rdmalab {

// One object of a raw dump.
struct RawObject {
  std::string device;
  std::string bytes;
  std::optional<uint32_t> id = {};  // unless it is another driver's, and was not looked up by that
  std::optional<uint32_t> pid = {};
  std::string comm = {};  // of that process, or a kernel module's name in brackets
};

// They are decoded one at a time, because that takes many times their memory.
using RawObjects = std::deque<RawObject>;

// "qp", "cq", "mr" and "srq"
Strings record_kinds();

// Empty for the record of a driver that is not ours, nor mlx5. Both throw if one of ours is cut
// short.
std::string kind_of(std::string_view bytes);
std::optional<uint32_t> id_in(std::string_view bytes);

// An object with the fields that `bytes` covers. What is not understood comes as hex: "data" for
// another driver's record, "extra" for the end of a newer one.
Json decode_record(std::string_view bytes, Json object = {});
// The same, with its device, its owner, and for a QP what it is waiting for.
Json decode_object(const RawObject& raw);
Json decode_all(const RawObjects& objects);

}  // namespace rdmalab
