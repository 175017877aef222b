// SPDX-License-Identifier: GPL-2.0
// The operations of RC QPs.

#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

constexpr size_t kLargeMessage = 200'000;

void move_in_pieces(Pair& pair, size_t size) {
  const size_t cut = size / 3;
  const Region source(pair.near.resources().pd(), pattern(kLargeMessage, 3));
  const Region back(pair.near.resources().pd(), pattern(kLargeMessage, 4));
  const Region target(pair.far->resources().pd(), pattern(2 * kLargeMessage, 5));
  const Pieces sent = {source.piece(0, cut), source.piece(cut, size - cut)};
  const std::string data = source.bytes.substr(0, size);
  post_receive(pair.far->qp(), {target.piece(0, 7), target.piece(7, size)});
  carry_out(pair.near, request_for(IBV_WR_SEND), sent);
  compare(target.bytes.substr(0, pair.far->resources().complete().byte_len), data, "a send");

  const uint64_t upper = target.address(kLargeMessage);
  carry_out(pair.near, request_for(IBV_WR_RDMA_WRITE, upper, target.mr->rkey), sent);
  carry_out(pair.near, request_for(IBV_WR_RDMA_READ, upper, target.mr->rkey),
            {back.piece(0, size)});
  compare(target.bytes.substr(kLargeMessage, size), data, "an RDMA write");
  compare(back.bytes.substr(0, size), data, "an RDMA read");
}

// iWARP has none of these.
void use_immediates(Pair& pair) {
  const Region source(pair.near.resources().pd(), pattern(2000, 6));
  const Region target(pair.far->resources().pd(), pattern(2000, 7));
  for (const ibv_wr_opcode opcode : {IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM}) {
    ibv_send_wr request = request_for(opcode, target.address(), target.mr->rkey);
    request.imm_data = 0x1234 + static_cast<uint32_t>(opcode);
    post_receive(pair.far->qp(), {target.whole()});
    post_send(pair.near.qp(), request, {source.whole()});
    pair.near.resources().complete();
    require(pair.far->resources().complete().imm_data == request.imm_data, "the immediate arrives");
    compare(target.bytes, source.bytes, "a request with an immediate");
  }
}

WORKLOAD(rc) {
  Pair pair;
  for (const size_t size : {size_t{3}, size_t{1024}, size_t{4097}, kLargeMessage})
    move_in_pieces(pair, size);
  if (fabric() != "iwarp") use_immediates(pair);
  pair.far->resources().post_receive(pair.far->qp());
  pair.disconnect();
  require(pair.far->resources().next_completion().status == IBV_WC_WR_FLUSH_ERR,
          "a disconnect flushes what is posted");

  Pair broken;
  const Region message(broken.near.resources().pd(), pattern(2000, 8));
  const Region small(broken.far->resources().pd(), pattern(100, 9));
  post_receive(broken.far->qp(), {small.whole()});
  post_send(broken.near.qp(), request_for(IBV_WR_SEND), {message.whole()});
  require(broken.far->resources().next_completion().status != IBV_WC_SUCCESS,
          "a message that is too long is refused");
}

WORKLOAD(atomics) {
  Pair pair;
  Region counter(pair.far->resources().pd(), std::string(64, '\0'),
                 kFullAccess | IBV_ACCESS_REMOTE_ATOMIC);
  const Region answer(pair.near.resources().pd(), std::string(64, '\0'));
  const auto atomic = [&](ibv_wr_opcode opcode, uint64_t operand, uint64_t swap, size_t offset) {
    ibv_send_wr request = request_for(opcode);
    request.wr.atomic = {counter.address(offset), operand, swap, counter.mr->rkey};
    return outcome_of(pair.near, request, {answer.piece(0, 8)});
  };
  const auto number_in = [](const Region& region) {
    uint64_t number = 0;
    memcpy(&number, region.bytes.data(), sizeof(number));
    return number;
  };
  for (uint64_t sum = 0; sum < 50; sum += 5) {
    require(atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 5, 0, 0) == IBV_WC_SUCCESS, "an addition works");
    require(number_in(answer) == sum, "an addition returns the old value");
  }
  atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 49, 1, 0);
  require(number_in(counter) == 50, "a swap with another value changes nothing");
  atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 50, 7, 0);
  require(number_in(counter) == 7 && number_in(answer) == 50, "a swap with the same value works");
  require(atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0, counter.bytes.size()) != IBV_WC_SUCCESS,
          "an address past the region is refused");
  pair.disconnect();
}

WORKLOAD(srq) {
  constexpr uint32_t kPosted = 8, kSize = 1500;
  Verb<ibv_srq> srq;
  Pair pair(pair_listener(), [&](CmId& far, ibv_qp_init_attr& attributes) {
    ibv_srq_init_attr wanted{nullptr, {kPosted, 1, 0}};
    srq.reset(made(ibv_create_srq(far.resources().pd(), &wanted), "ibv_create_srq"));
    attributes.srq = srq.get();
  });
  const Region source(pair.near.resources().pd(), pattern(size_t{kPosted} * kSize, 10));
  const Region target(pair.far->resources().pd(), pattern(size_t{kPosted} * kSize, 11));
  for (size_t i = 0; i < kPosted; ++i)
    post_receive(pair.far->qp(), {target.piece(i * kSize, kSize)});
  ibv_srq_attr attributes{4 * kPosted, 0, kPosted / 2};
  ibv_device_attr device{};
  Errno{ibv_query_device(srq->context, &device)}.check("ibv_query_device");
  if ((device.device_cap_flags & IBV_DEVICE_SRQ_RESIZE) != 0)
    Errno{ibv_modify_srq(srq.get(), &attributes, IBV_SRQ_MAX_WR)}.check("cannot resize an SRQ");
  Errno{ibv_modify_srq(srq.get(), &attributes, IBV_SRQ_LIMIT)}.check("cannot arm an SRQ");
  // siw's library cannot ask.
  if (const Errno error{ibv_query_srq(srq.get(), &attributes)}; error.value != EOPNOTSUPP)
    error.check("ibv_query_srq");
  require(attributes.srq_limit == kPosted / 2, "an SRQ keeps its limit");

  for (size_t i = 0; i < kPosted; ++i) {
    carry_out(pair.near, request_for(IBV_WR_SEND), {source.piece(i * kSize, kSize)});
    pair.far->resources().complete();
  }
  compare(target.bytes, source.bytes, "the messages to an SRQ");
  await_event(srq->context, IBV_EVENT_SRQ_LIMIT_REACHED);
  require(ibv_destroy_srq(srq.get()) == EBUSY, "an SRQ with a QP cannot be destroyed");
  pair.disconnect();
  rdma_destroy_qp(pair.far->get());
  Errno{ibv_destroy_srq(srq.release())}.check("ibv_destroy_srq");
}

}  // namespace
}  // namespace rdmalab::test
