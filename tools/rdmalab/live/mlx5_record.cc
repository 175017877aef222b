// SPDX-License-Identifier: GPL-2.0
#include "live/mlx5_record.h"

#include "live/record_layout.h"

namespace rdmalab {
namespace {

// A dump is a row of segments, and the first is this one.
constexpr uint64_t kInfoSegment = 0xfffe;
constexpr size_t kPayloadOffset = 16;
constexpr uint64_t kCounterMask = 0xffff, kIndexMask = 0xffffff;

const Names kTypes = {{0, "RC"},  {1, "UC"},  {2, "UD"},  {3, "XRC"},
                      {5, "DCI"}, {7, "SMI"}, {8, "GSI"}, {12, "UMR"}};
const Names kStates = {{0, "RESET"}, {1, "INIT"}, {2, "RTR"}, {3, "RTS"},
                       {4, "SQE"},   {5, "SQD"},  {6, "ERR"}};
const Names kCqStatuses = {{0, "ok"}, {9, "overflow"}, {10, "write-failed"}};
const Names kModes = {{0, "physical"}, {1, "pages"}, {2, "keys"}, {3, "keys"}, {5, "device"}};

// Offsets and sizes count bits, from the highest of the first byte.
struct Bits {
  std::string_view bytes;

  uint64_t operator()(size_t offset, size_t size) const {
    uint64_t value = 0;
    for (size_t i = offset; i < offset + size; ++i)
      value = value << 1 | (static_cast<unsigned char>(bytes.at(i / 8)) >> (7 - i % 8) & 1U);
    return value;
  }

  Json flags(std::initializer_list<std::pair<size_t, const char*>> all) const {
    Json set = Json::array();
    for (const auto& [offset, name] : all) {
      if ((*this)(offset, 1) != 0) set.push_back(name);
    }
    return set;
  }
};

Json qp(uint64_t number, const Bits& qpc) {
  const bool has_rq = qpc(0x565, 3) == 0, has_sq = qpc(0x50, 1) == 0;
  return {{"id", number},
          {"type", name_of(qpc(0x8, 8), kTypes)},
          {"state", name_of(qpc(0x0, 4), kStates)},
          {"port", qpc(0x1e8, 8)},
          {"hw_pdn", qpc(0x28, 24)},
          {"hw_send_cqn", qpc(0x3e8, 24)},
          {"hw_recv_cqn", qpc(0x4e8, 24)},
          {"access",
           qpc.flags({{0x491, "remote-write"}, {0x490, "remote-read"}, {0x492, "remote-atomic"}})},
          {"has_srq", qpc(0x565, 3) == 1},
          {"sq_count", (qpc(0x5b0, 16) - qpc(0x5a0, 16)) & kCounterMask},
          {"sq_capacity", has_sq ? 1U << qpc(0x51, 4) : 0},
          {"rq_count", has_rq ? (qpc(0x5e0, 32) - qpc(0x5c0, 32)) & kCounterMask : 0},
          {"rq_capacity", has_rq ? 1U << qpc(0x49, 4) : 0},
          {"sl", qpc(0x1e4, 4)},
          {"dlid", qpc(0xf0, 16)},
          {"pkey_index", qpc(0xd0, 16)},
          {"dest_qpn", qpc(0xa8, 24)},
          {"qkey", qpc(0x540, 32)},
          {"mtu", qpc(0x40, 3) != 0 ? 128U << qpc(0x40, 3) : 0},
          {"max_rd_atomic", 1U << qpc(0x388, 3)},
          {"max_dest_rd_atomic", 1U << qpc(0x488, 3)},
          {"timeout", qpc(0x100, 5)},
          {"retry_cnt", qpc(0x38d, 3)},
          {"rnr_retry", qpc(0x390, 3)},
          {"min_rnr_timer", qpc(0x4a3, 5)},
          {"req_psn", qpc(0x3c8, 24)},
          {"comp_psn", (qpc(0x448, 24) + 1) & kIndexMask},
          {"retry_left", qpc(0x398, 3)},
          {"rnr_retry_left", qpc(0x395, 3)},
          {"resp_psn", qpc(0x4a8, 24)},
          {"resp_msn", qpc(0x588, 24)}};
}

Json cq(uint64_t number, const Bits& cqc) {
  return {{"hw_cqn", number},
          {"status", name_of(cqc(0x0, 4), kCqStatuses)},
          {"count", (cqc(0x168, 24) - cqc(0x148, 24)) & kIndexMask},
          {"capacity", (1U << cqc(0x63, 5)) - 1},
          {"producer", cqc(0x168, 24)},
          {"consumer", cqc(0x148, 24)}};
}

Json mr(uint64_t number, const Bits& mkc) {
  const uint64_t key = (number & kIndexMask) << 8 | mkc(0x38, 8);
  return {{"mode", name_of(mkc(0x3, 3) << 2 | mkc(0x16, 2), kModes)},
          {"valid", mkc(0x1, 1) == 0},
          {"iova", mkc(0x80, 64)},
          {"length", mkc(0x60, 1) != 0 ? UINT64_MAX : mkc(0xc0, 64)},
          {"lkey", key},
          {"rkey", key},
          {"access", mkc.flags({{0x14, "local-write"},
                                {0x12, "remote-write"},
                                {0x13, "remote-read"},
                                {0x11, "remote-atomic"},
                                {0xd, "relaxed-ordering"}})},
          {"hw_pdn", mkc(0x68, 24)}};
}

// Where the context lies in the answer, in bytes.
struct Resource {
  uint64_t segment;
  const char* kind;
  size_t offset, size;
  Json (*decode)(uint64_t number, const Bits& context);
};
constexpr std::array<Resource, 3> kResources = {
    {{0x4000, "qp", 24, 232, qp}, {0x4020, "cq", 16, 64, cq}, {0x4030, "mr", 16, 64, mr}}};

}  // namespace

Json decode_mlx5(std::string_view bytes) {
  if (bytes.size() < 4 || Bits{bytes}(16, 16) != kInfoSegment) return {};
  while (bytes.size() >= 4) {
    const Bits segment{bytes};
    const size_t size = segment(0, 16) * 4;
    if (size == 0 || size > bytes.size()) break;
    for (const Resource& one : kResources) {
      if (one.segment != segment(16, 16) || size < kPayloadOffset + one.offset + one.size) continue;
      Json object = {{"driver", "mlx5"}, {"kind", one.kind}};
      object.update(one.decode(segment(64, 32), {bytes.substr(kPayloadOffset + one.offset)}));
      return object;
    }
    bytes.remove_prefix(size);
  }
  return {};
}

}  // namespace rdmalab
