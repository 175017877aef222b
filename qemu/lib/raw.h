// SPDX-License-Identifier: GPL-2.0
// Raw records, as the structures of the uAPI header.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/rdma_raw_dump.h>

#include <set>

#include "lib/guest.h"
#include "live/nldev.h"

namespace rdmalab::test {

template <typename Record>
Record record_in(const nldev::Attributes& entry) {
  const std::string& bytes = entry.at(RDMA_NLDEV_ATTR_RES_RAW);
  if (bytes.size() < sizeof(Record))
    throw Error("a record has {} bytes, not {}", bytes.size(), sizeof(Record));
  Record record{};
  std::memcpy(&record, bytes.data(), sizeof(record));
  return record;
}

inline nldev::Reply dump(const nldev::Kind& kind, bool raw,
                         const std::string& device = device_name()) {
  return nldev::objects(nldev::device(device), kind, raw);
}

template <typename Record>
Record raw_record(const nldev::Kind& kind, uint32_t id, const std::string& device = device_name()) {
  const nldev::Reply reply = nldev::objects(nldev::device(device), kind, true, id);
  Errno{reply.error}.check(fmt::format("raw {} {}", kind.name, id));
  return record_in<Record>(reply.entries.at(0));
}

inline std::multiset<uint64_t> ids_in(const nldev::Reply& reply, const nldev::Kind& kind) {
  std::multiset<uint64_t> ids;
  for (const nldev::Attributes& entry : reply.entries) {
    ids.insert(entry.contains(kind.id) ? entry.number(kind.id) : record_in<rdma_raw_hdr>(entry).id);
  }
  return ids;
}

// The ordinary dump's entry whose attribute has that value.
inline nldev::Attributes listed(const nldev::Kind& kind, uint16_t attribute, uint64_t value) {
  for (const nldev::Attributes& entry : dump(kind, false).entries) {
    if (entry.contains(attribute) && entry.number(attribute) == value) return entry;
  }
  throw Error("the ordinary dump has no such {}", kind.name);
}

inline uint32_t id_of(const ibv_mr* mr) {
  return static_cast<uint32_t>(
      listed(nldev::kMr, RDMA_NLDEV_ATTR_RES_LKEY, mr->lkey).number(RDMA_NLDEV_ATTR_RES_MRN));
}

}  // namespace rdmalab::test
