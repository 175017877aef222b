// SPDX-License-Identifier: GPL-2.0
// Memory regions and windows.

#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

constexpr size_t kRegionSize = 20'000;

// Through `rkey`, which is to cover that part of `target`.
void write_and_read(Pair& pair, const Region& target, size_t offset, size_t size, uint32_t rkey) {
  const Region source(pair.near.resources().pd(), pattern(size + 64, rkey));
  const Region back(pair.near.resources().pd(), pattern(size + 64, 0));
  const uint64_t where = target.address(offset);
  carry_out(pair.near, request_for(IBV_WR_RDMA_WRITE, where, rkey), {source.piece(0, size)});
  carry_out(pair.near, request_for(IBV_WR_RDMA_READ, where, rkey), {back.piece(0, size)});
  compare(target.bytes.substr(offset, size), source.bytes.substr(0, size), "an RDMA write");
  compare(back.bytes.substr(0, size), source.bytes.substr(0, size), "an RDMA read");
}

// This ends the connection.
void require_refusal(Pair& pair, uint64_t address, uint32_t rkey, const std::string& what) {
  const Region sink(pair.near.resources().pd(), pattern(64, 0));
  require(outcome_of(pair.near, request_for(IBV_WR_RDMA_READ, address, rkey), {sink.whole()}) !=
              IBV_WC_SUCCESS,
          "a read " + what + " is refused");
}

WORKLOAD(mr) {
  Pair pair;
  ibv_pd* pd = pair.far->resources().pd();
  Region target(pd, pattern(kRegionSize, 1));
  for (const size_t offset : {size_t{0}, size_t{1}, size_t{4095}, size_t{8192}}) {
    const Verb<ibv_mr> part(
        made(ibv_reg_mr(pd, &target.bytes[offset], 9000, kFullAccess), "ibv_reg_mr"));
    write_and_read(pair, target, offset, 9000, part->rkey);
  }
  // The siw of Linux 6.1 leaks its list of pages then, which would fail every patch of it.
  require(fabric() == "iwarp" || ibv_reg_mr(pd, nullptr, 4096, kFullAccess) == nullptr,
          "no memory cannot be registered");
  require(ibv_reg_mr(pd, target.bytes.data(), 64, IBV_ACCESS_REMOTE_WRITE) == nullptr,
          "remote writes need local ones");
  // Few drivers can.
  if (ibv_rereg_mr(target.mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, kFullAccess) ==
      0)
    write_and_read(pair, target, 0, kRegionSize, target.mr->rkey);
  pair.disconnect();

  const auto refuse = [](unsigned access, size_t offset, bool kept, const std::string& what) {
    Pair other;
    Region region(other.far->resources().pd(), pattern(kRegionSize, 2), access);
    const uint32_t rkey = region.mr->rkey;
    if (!kept) region.mr.reset();
    require_refusal(other, region.address(offset), rkey, what);
  };
  refuse(kFullAccess, kRegionSize - 8, true, "past the end");
  refuse(IBV_ACCESS_LOCAL_WRITE, 0, true, "without the right");
  refuse(kFullAccess, 0, false, "of a region that is gone");
}

WORKLOAD(rereg) {
  Pair pair;
  ibv_pd* pd = pair.far->resources().pd();
  const Verb<ibv_pd> other(made(ibv_alloc_pd(pd->context), "ibv_alloc_pd"));
  Region target(other.get(), pattern(kRegionSize, 1), IBV_ACCESS_LOCAL_WRITE);
  const auto change = [&](int what, size_t offset, size_t size, unsigned access) {
    require(ibv_rereg_mr(target.mr.get(), what, pd, &target.bytes[offset], size,
                         static_cast<int>(access)) == 0,
            "a region can be changed");
    write_and_read(pair, target, offset, size, target.mr->rkey);
  };
  change(IBV_REREG_MR_CHANGE_PD | IBV_REREG_MR_CHANGE_ACCESS, 0, kRegionSize, kFullAccess);
  for (const unsigned more : {IBV_ACCESS_REMOTE_ATOMIC, IBV_ACCESS_RELAXED_ORDERING})
    change(IBV_REREG_MR_CHANGE_ACCESS, 0, kRegionSize, kFullAccess | more);
  change(IBV_REREG_MR_CHANGE_TRANSLATION, 0, kRegionSize, 0);
  change(IBV_REREG_MR_CHANGE_TRANSLATION, 9000, 100, 0);
  require_refusal(pair, target.address(), target.mr->rkey, "of what a region no longer covers");
}

WORKLOAD(mw) {
  constexpr unsigned kRemote = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
  for (const ibv_mw_type type : {IBV_MW_TYPE_1, IBV_MW_TYPE_2}) {
    Pair pair;
    ibv_pd* pd = pair.far->resources().pd();
    const Region target(pd, pattern(kRegionSize, 3), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
    Verb<ibv_mw> window(ibv_alloc_mw(pd, type));
    if (!window && errno == EOPNOTSUPP) throw Unavailable("this rxe has no memory windows");
    made(window.get(), "ibv_alloc_mw");
    const ibv_mw_bind_info part{target.mr.get(), target.address(1000), 5000, kRemote};
    if (type == IBV_MW_TYPE_1) {
      ibv_mw_bind binding{0, IBV_SEND_SIGNALED, part};
      Errno{ibv_bind_mw(pair.far->qp(), window.get(), &binding)}.check("ibv_bind_mw");
      pair.far->resources().complete();
      write_and_read(pair, target, 1000, 5000, window->rkey);
      const uint32_t rkey = window->rkey;
      window.reset();
      require_refusal(pair, target.address(1000), rkey, "of a window that is gone");
      continue;
    }
    ibv_send_wr binding = request_for(IBV_WR_BIND_MW), ending = request_for(IBV_WR_LOCAL_INV);
    for (const bool from_afar : {false, true}) {
      binding.bind_mw = {window.get(), ibv_inc_rkey(window->rkey), part};
      carry_out(*pair.far, binding, {});
      ending.invalidate_rkey = window->rkey = binding.bind_mw.rkey;
      write_and_read(pair, target, 1000, 5000, window->rkey);
      if (from_afar) {
        pair.far->resources().post_receive(pair.far->qp());
        ending.opcode = IBV_WR_SEND_WITH_INV;
      }
      carry_out(from_afar ? pair.near : *pair.far, ending, {});
    }
    require(pair.far->resources().complete().invalidated_rkey == window->rkey,
            "the receiver learns of an invalidation");
    require_refusal(pair, target.address(1000), window->rkey, "of an invalidated window");
  }
}

}  // namespace
}  // namespace rdmalab::test
