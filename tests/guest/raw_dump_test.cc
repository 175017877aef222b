// SPDX-License-Identifier: GPL-2.0
// What a raw record says.

#include <nlohmann/json.hpp>

#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/kernel_consumer.h"
#include "lib/raw.h"

namespace rdmalab::test {
namespace {

using RawDump = OnFabric;
RUN_ON_FABRICS(RawDump, "roce", "iwarp");

using RawDumpOfRxe = OnFabric;
RUN_ON_FABRICS(RawDumpOfRxe, "roce");

using RawDumpOfSiw = OnFabric;
RUN_ON_FABRICS(RawDumpOfSiw, "iwarp");

template <typename Record = rdma_raw_qp>
Record raw_qp(const CmId& end) {
  return raw_record<Record>(nldev::kQp, end.qp()->qp_num);
}

rdma_raw_cq raw_cq(const CmId& end) {
  return raw_record<rdma_raw_cq>(nldev::kCq, raw_qp(end).send_cqn);
}

TEST_P(RawDump, QpAgreesWithVerbsAndTheOrdinaryDump) {
  Connection link;
  const ibv_qp_attr queried = query_qp(link.active.qp());
  const nldev::Attributes entry =
      listed(nldev::kQp, RDMA_NLDEV_ATTR_RES_LQPN, link.active.qp()->qp_num);

  const rdma_raw_qp qp = raw_qp(link.active);

  EXPECT_EQ(qp.hdr.magic, RDMA_RAW_MAGIC);
  EXPECT_EQ(qp.hdr.version, 1);
  EXPECT_EQ(qp.hdr.driver, fabric() == "roce" ? RDMA_RAW_DRIVER_RXE : RDMA_RAW_DRIVER_SIW);
  EXPECT_EQ(qp.hdr.kind, RDMA_RAW_KIND_QP);
  EXPECT_EQ(qp.hdr.id, link.active.qp()->qp_num);
  EXPECT_EQ(qp.hdr.length, fabric() == "roce" ? sizeof(rdma_raw_rxe_qp) : sizeof(rdma_raw_siw_qp));
  EXPECT_EQ(qp.state, IBV_QPS_RTS);
  EXPECT_EQ(qp.type, entry.number(RDMA_NLDEV_ATTR_RES_TYPE));
  EXPECT_EQ(qp.pdn, entry.number(RDMA_NLDEV_ATTR_RES_PDN));
  EXPECT_EQ(qp.sq.capacity, queried.cap.max_send_wr);
  EXPECT_EQ(qp.rq.capacity, queried.cap.max_recv_wr);
  EXPECT_EQ(qp.max_send_sge, queried.cap.max_send_sge);
  EXPECT_EQ(qp.max_recv_sge, queried.cap.max_recv_sge);
  EXPECT_EQ(qp.is_user, 1);
}

TEST_P(RawDump, CqAgreesWithVerbsAndTheOrdinaryDump) {
  Connection link;

  const rdma_raw_cq cq = raw_cq(link.active);

  const nldev::Attributes entry = listed(nldev::kCq, RDMA_NLDEV_ATTR_RES_CQN, cq.hdr.id);
  EXPECT_EQ(cq.queue.capacity, link.active.resources().cq()->cqe);
  EXPECT_EQ(cq.queue.capacity, entry.number(RDMA_NLDEV_ATTR_RES_CQE));
  EXPECT_EQ(cq.users, entry.number(RDMA_NLDEV_ATTR_RES_USECNT));
  EXPECT_EQ(cq.notify, RDMA_RAW_CQ_NOT_ARMED);
  ASSERT_EQ(ibv_req_notify_cq(link.active.resources().cq(), 1), 0);
  EXPECT_EQ(raw_cq(link.active).notify, RDMA_RAW_CQ_ARMED_SOLICITED);
  ASSERT_EQ(ibv_req_notify_cq(link.active.resources().cq(), 0), 0);
  EXPECT_EQ(raw_cq(link.active).notify, RDMA_RAW_CQ_ARMED_ANY);
}

TEST_P(RawDump, MrAgreesWithVerbs) {
  const auto context = open_device();
  Resources resources(context.get());
  const unsigned access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ;
  const Verb<ibv_mr> region(ibv_reg_mr(resources.pd(), &resources.buffer()[3], 777, access));

  const auto mr = raw_record<rdma_raw_mr>(nldev::kMr, id_of(region.get()));

  EXPECT_EQ(mr.hdr.length, sizeof(mr));
  EXPECT_EQ(mr.iova, reinterpret_cast<uintptr_t>(region->addr));
  EXPECT_EQ(mr.length, 777U);
  EXPECT_EQ(mr.lkey, region->lkey);
  EXPECT_EQ(mr.rkey, region->rkey);
  EXPECT_EQ(mr.access, access);
  EXPECT_EQ(mr.pdn,
            listed(nldev::kMr, RDMA_NLDEV_ATTR_RES_MRN, mr.hdr.id).number(RDMA_NLDEV_ATTR_RES_PDN));
  EXPECT_EQ(mr.type, RDMA_RAW_MR_USER);
  EXPECT_EQ(mr.valid, 1);
}

TEST_P(RawDump, QueuesFollowTheTraffic) {
  Connection link;
  CmId& receiver = *link.passive;
  for (int i = 0; i < 5; ++i) receiver.resources().post_receive(receiver.qp());
  EXPECT_EQ(raw_qp(receiver).rq.count, 5U);

  for (int i = 0; i < 3; ++i) link.active.resources().post_send(link.active.qp(), 100);
  for (int i = 0; i < 3; ++i) link.active.resources().complete();
  ASSERT_TRUE(eventually([&] { return raw_cq(receiver).queue.count == 3; }));
  receiver.resources().complete();

  const auto ring = [](const rdma_raw_queue& queue) {
    return std::tuple(queue.count, queue.producer, queue.consumer);
  };
  EXPECT_EQ(ring(raw_qp(receiver).rq), std::tuple(2, 5, 3));
  EXPECT_EQ(ring(raw_cq(receiver).queue), std::tuple(2, 3, 1));
  EXPECT_EQ(ring(raw_qp(link.active).sq), std::tuple(0, 3, 3));
}

TEST_P(RawDump, ShowsTheErrorState) {
  Connection link;
  ibv_qp_attr change{};
  change.qp_state = IBV_QPS_ERR;

  ASSERT_EQ(ibv_modify_qp(link.active.qp(), &change, IBV_QP_STATE), 0);

  EXPECT_TRUE(eventually([&] { return raw_qp(link.active).state == IBV_QPS_ERR; }));
}

TEST_P(RawDump, KernelsOwnObjectsShowNoKernelAddress) {
  Listener server;
  KernelCmId client;
  client.resolve(server.where());
  ASSERT_THAT(client.connect(), Succeeds());
  auto passive = server.next_request();
  passive->accept();
  client.expect(RDMA_CM_EVENT_ESTABLISHED);

  for (const nldev::Kind* kind : {&nldev::kQp, &nldev::kCq, &nldev::kMr}) {
    const nldev::Reply reply = dump(*kind, true);
    ASSERT_THAT(reply.entries, testing::Not(testing::IsEmpty())) << kind->name;
    for (const nldev::Attributes& entry : reply.entries) {
      const std::string& bytes = entry.at(RDMA_NLDEV_ATTR_RES_RAW);
      for (size_t at = 0; at + 8 <= bytes.size(); at += 4) {
        uint64_t word = 0;
        std::memcpy(&word, &bytes[at], sizeof(word));
        EXPECT_LT(word, 0xffff800000000000) << kind->name << " at " << at;
      }
    }
  }
  // See CmId::awaits_close.
  passive.reset();
  client.expect(RDMA_CM_EVENT_DISCONNECTED);
}

TEST_P(RawDump, StockIproute2PrintsTheRecord) {
  Connection link;
  const std::vector<std::tuple<const nldev::Kind*, std::string, uint32_t>> objects = {
      {&nldev::kQp, fmt::format("link {}/1 lqpn", device_name()), link.active.qp()->qp_num},
      {&nldev::kCq, fmt::format("dev {} cqn", device_name()), raw_qp(link.active).send_cqn},
      {&nldev::kMr, fmt::format("dev {} mrn", device_name()), id_of(link.active.resources().mr())}};

  for (const auto& [kind, selector, id] : objects) {
    const auto shown = nlohmann::json::parse(
        run(fmt::format("rdma res show {} {} {} -r -j", kind->name, selector, id)));

    const std::vector<uint8_t> bytes = shown.at(0).at("data");
    EXPECT_EQ(std::string(bytes.begin(), bytes.end()),
              nldev::objects(nldev::device(device_name()), *kind, true, id)
                  .entries.at(0)
                  .at(RDMA_NLDEV_ATTR_RES_RAW));
  }
}

TEST_P(RawDumpOfRxe, ContextAgreesWithVerbs) {
  Listener server;
  CmId client;
  client.set_tos(0x20);
  const auto passive = connect(client, server);
  const ibv_qp_attr queried = query_qp(client.qp());

  const auto qp = raw_qp<rdma_raw_rxe_qp>(client);

  EXPECT_EQ(qp.dest_qpn, passive->qp()->qp_num);
  EXPECT_EQ(qp.req_psn, queried.sq_psn);
  EXPECT_EQ(qp.resp_psn, queried.rq_psn);
  EXPECT_EQ(qp.mtu, 128U << queried.path_mtu);
  EXPECT_EQ(qp.qp.access, queried.qp_access_flags);
  EXPECT_EQ(qp.timeout, queried.timeout);
  EXPECT_EQ(qp.retry_cnt, 6);
  EXPECT_EQ(qp.retry_left, 6);
  EXPECT_EQ(qp.rnr_retry, 7);
  EXPECT_EQ(qp.max_rd_atomic, queried.max_rd_atomic);
  EXPECT_EQ(qp.av.traffic_class, 0x20);
  EXPECT_EQ(qp.av.sgid_index, queried.ah_attr.grh.sgid_index);
  EXPECT_THAT(qp.av.dgid, testing::ElementsAreArray(queried.ah_attr.grh.dgid.raw));
  EXPECT_THAT(qp.av.sgid, testing::ElementsAreArray(queried.ah_attr.grh.dgid.raw));
}

TEST_P(RawDumpOfRxe, ShowsTheServiceLevel) {
  Listener server;
  CmId client;
  ASSERT_THAT(client.set_service_level(10), Succeeds());

  const auto passive = connect(client, server);

  EXPECT_EQ(raw_qp<rdma_raw_rxe_qp>(client).av.sl, 10);
  EXPECT_EQ(raw_qp<rdma_raw_rxe_qp>(*passive).av.sl, 10);
}

TEST_P(RawDumpOfRxe, PsnsCountThePackets) {
  Connection link;
  const auto before = raw_qp<rdma_raw_rxe_qp>(link.active);

  transfer(link.active, *link.passive, std::string(2 * before.mtu + 1, 'x'));

  const uint32_t next = (before.req_psn + 3) & 0xffffff;
  EXPECT_EQ(raw_qp<rdma_raw_rxe_qp>(link.active).req_psn, next);
  EXPECT_EQ(raw_qp<rdma_raw_rxe_qp>(link.active).comp_psn, next);
  EXPECT_EQ(raw_qp<rdma_raw_rxe_qp>(*link.passive).resp_psn, next);
  EXPECT_EQ(raw_qp<rdma_raw_rxe_qp>(*link.passive).resp_msn, 1U);
}

TEST_P(RawDumpOfRxe, Qp1IsOnlyInTheWholeDump) {
  const nldev::Reply all = dump(nldev::kQp, true);

  ASSERT_THAT(all.entries, testing::SizeIs(1));
  EXPECT_EQ(record_in<rdma_raw_qp>(all.entries[0]).hdr.id, 1U);
  EXPECT_EQ(record_in<rdma_raw_qp>(all.entries[0]).is_user, 0);
  EXPECT_THAT(Errno{nldev::objects(nldev::device(device_name()), nldev::kQp, true, 1).error},
              testing::Not(Succeeds()));
}

TEST_P(RawDumpOfSiw, ShowsTheStream) {
  Connection link;

  const auto active = raw_qp<rdma_raw_siw_qp>(link.active);
  const auto passive = raw_qp<rdma_raw_siw_qp>(*link.passive);

  EXPECT_EQ(active.siw_state, RDMA_RAW_SIW_RTS);
  EXPECT_EQ(active.stream.remote_port, ntohs(rdma_get_src_port(link.server.get())));
  EXPECT_EQ(active.stream.local_port, passive.stream.remote_port);
  EXPECT_THAT(active.stream.remote_addr,
              testing::ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 192, 0, 2, 1));
  EXPECT_EQ(active.orq.capacity, 2U);
  EXPECT_EQ(active.flags, 0U);
}

TEST_P(RawDumpOfSiw, SequenceNumbersCountTheMessages) {
  Connection link;

  for (int i = 0; i < 4; ++i) transfer(link.active, *link.passive, "x");

  EXPECT_EQ(raw_qp<rdma_raw_siw_qp>(link.active).tx_send_msn, 4U);
  EXPECT_EQ(raw_qp<rdma_raw_siw_qp>(*link.passive).rx_send_msn, 5U);
}

}  // namespace
}  // namespace rdmalab::test
