// SPDX-License-Identifier: GPL-2.0
// Raw dumps, from the kernel or a file, and their records as named fields.
#pragma once

#include <rdma/rdma_raw_dump.h>

#include <functional>

#include "base/json.h"
#include "base/text.h"

namespace rdmalab {

// One object of a raw dump.
struct RawObject {
  std::string device;
  std::string bytes;
  std::optional<uint32_t> id = {};  // if the kernel looked it up by that
  std::optional<uint32_t> pid = {};
  std::string comm = {};  // of that process, or a kernel module's name in brackets
};

// Calls a function for each object, so that a large dump is never decoded all at once.
using RawVisitor = std::function<void(const RawObject&)>;
using RawObjects = std::function<void(const RawVisitor&)>;

// "qp", "cq", "mr" and "srq"
Strings record_kinds();

// Nothing for another driver's record. Throws if one of ours is cut short.
std::optional<rdma_raw_hdr> header_of(std::string_view bytes);
// Empty for another driver's record.
std::string kind_of(std::string_view bytes);

// An object with the fields that `bytes` covers. What is not understood comes as hex: "data" for
// another driver's record, "extra" for the end of a newer one.
Json decode_record(std::string_view bytes, Json object = {});
// The same, with its device, its owner, and for a QP what it is waiting for.
Json decode_object(const RawObject& raw);

// In plain words, why the decoded QP is not making progress. Null if it waits for nothing.
Json reason_of(const Json& qp);

struct Dump {
  RawObjects objects;
  Strings silent = {};  // the devices that offer no raw dump of that kind
};

// From `device`, or from every one if that is empty. With an `id`, others may come too.
// Throws if no device offers such a dump.
Dump dump_live(const std::string& kind, const std::string& device, std::optional<uint32_t> id);

inline constexpr size_t kLargestSavedDump = 256 << 20;

// Reads the output of one or more "rdma res show KIND -r -j". The result takes less memory than
// `text`. Errors begin with `file`.
RawObjects parse_saved_dump(const std::string& file, std::string text);

}  // namespace rdmalab
