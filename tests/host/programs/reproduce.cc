// SPDX-License-Identifier: GPL-2.0
// reproduce BUG: provokes a bug that upstream has fixed. It fails if the kernel answers wrongly,
// and leaves a warning or an oops to the lab.

#include <rdma/ib_user_verbs.h>

#include "lib/cm.h"

namespace rdmalab::test {
namespace {

// An SRQ that cannot shrink must stay as it was.
void shrink_srq() {
  const auto device = open_device();
  const Resources own(device.get());
  ibv_srq_init_attr wanted{};
  wanted.attr = {.max_wr = 64, .max_sge = 1, .srq_limit = 0};
  const Verb<ibv_srq> srq(made(ibv_create_srq(own.pd(), &wanted), "ibv_create_srq"));
  for (int i = 0; i < 32; ++i) {
    ibv_recv_wr request{}, *refused = nullptr;
    Errno{ibv_post_srq_recv(srq.get(), &request, &refused)}.check("ibv_post_srq_recv");
  }
  ibv_srq_attr attributes{.max_wr = 2, .max_sge = 1, .srq_limit = 0};
  if (ibv_modify_srq(srq.get(), &attributes, IBV_SRQ_MAX_WR) == 0)
    throw Error("the SRQ shrank below its contents");
  Errno{ibv_query_srq(srq.get(), &attributes)}.check("ibv_query_srq");
}

// Returns whether a window of `own` was bound to a region of `pd`.
bool bind_window(Resources& own, ibv_qp* qp, ibv_pd* pd) {
  ibv_mr* region =
      made(ibv_reg_mr(pd, own.buffer().data(), 64, kFullAccess | IBV_ACCESS_MW_BIND), "ibv_reg_mr");
  ibv_send_wr request{};
  request.opcode = IBV_WR_BIND_MW;
  request.send_flags = IBV_SEND_SIGNALED;
  request.bind_mw.mw = made(ibv_alloc_mw(own.pd(), IBV_MW_TYPE_2), "ibv_alloc_mw");
  request.bind_mw.rkey = ibv_inc_rkey(request.bind_mw.mw->rkey);
  request.bind_mw.bind_info = {region, reinterpret_cast<uintptr_t>(region->addr), 64,
                               IBV_ACCESS_REMOTE_READ};
  ibv_send_wr* refused = nullptr;
  Errno{ibv_post_send(qp, &request, &refused)}.check("ibv_post_send");
  ibv_wc done{};
  if (!eventually([&] { return ibv_poll_cq(own.cq(), 1, &done) == 1; }))
    throw Error("the bind does not complete");
  return done.status == IBV_WC_SUCCESS;
}

Verb<ibv_qp> loop_back(const Resources& own) {
  Verb<ibv_qp> qp = own.new_qp();
  connect_qp(qp.get(), ethernet_address(qp->context, address(), address()), qp->qp_num, 14, 7);
  return qp;
}

void bind_across_pds() {
  const auto device = open_device();
  Resources own(device.get());
  const Resources other(device.get());
  if (bind_window(own, loop_back(own).get(), other.pd()))
    throw Error("a window was bound to a region of another PD");
}

void destroy_qp_with_window() {
  const auto device = open_device();
  Resources own(device.get());
  Verb<ibv_qp> qp = loop_back(own);
  if (!bind_window(own, qp.get(), own.pd())) throw Error("the window was not bound");
  if (ibv_destroy_qp(qp.release()) == 0) throw Error("the QP went away under its window");
}

void read_with_bad_lkey() {
  const auto device = open_device();
  Resources own(device.get());
  const Verb<ibv_qp> qp = loop_back(own);
  const auto start = reinterpret_cast<uintptr_t>(own.buffer().data());
  ibv_sge piece{start, 64, own.mr()->lkey + 1};
  ibv_send_wr request{}, *refused = nullptr;
  request.opcode = IBV_WR_RDMA_READ;
  request.send_flags = IBV_SEND_SIGNALED;
  request.sg_list = &piece;
  request.num_sge = 1;
  request.wr.rdma = {start, own.mr()->rkey};
  Errno{ibv_post_send(qp.get(), &request, &refused)}.check("ibv_post_send");
  ibv_wc done{};
  if (!eventually([&] { return ibv_poll_cq(own.cq(), 1, &done) == 1; }) ||
      done.status != IBV_WC_LOC_PROT_ERR)
    throw Error("the READ ended with \"{}\"", ibv_wc_status_str(done.status));
}

// No library sends this. The commands to send and to receive are laid out alike.
void post_huge_wqe(uint32_t command) {
  const auto device = open_device();
  const Resources own(device.get());
  const Verb<ibv_qp> qp = own.new_qp();
  uint32_t answer = 0;
  struct {
    ib_uverbs_cmd_hdr header;
    uint64_t response;
    uint32_t qp, requests, pieces, wqe_size;
  } const post = {{command, sizeof(post) / 4, 1},
                  reinterpret_cast<uintptr_t>(&answer),
                  qp->handle,
                  0,
                  0,
                  1U << 30};
  if (write(device->cmd_fd, &post, sizeof(post)) >= 0 || errno != ENOMEM)
    throw Error("a WQE of 1 GiB was not refused with ENOMEM");
}

// librdmacm always leaves room for more, and its header cannot be included beside the kernel's.
void query_path_that_just_fits() {
  constexpr uint32_t kQuery = 19, kPath = 1;
  CmId id;
  id.resolve_address(socket_address(address(), 1));
  id.resolve_route();
  struct {
    uint32_t paths, reserved;
    ibv_path_data path;
  } answer{};
  struct {
    uint32_t command;
    uint16_t in, out;
    uint64_t response;
    uint32_t id, option;
  } const query = {kQuery, 16, sizeof(answer), reinterpret_cast<uintptr_t>(&answer), 0, kPath};
  checked(write(id.get()->channel->fd, &query, sizeof(query)), "the query");
  if (answer.paths != 1 || answer.path.flags == 0) throw Error("the path is left out");
}

const std::map<std::string, void (*)()> kBugs = {
    {"srq-shrink", shrink_srq},
    {"window-pd", bind_across_pds},
    {"window-qp", destroy_qp_with_window},
    {"read-lkey", read_with_bad_lkey},
    {"send-size", [] { post_huge_wqe(IB_USER_VERBS_CMD_POST_SEND); }},
    {"receive-size", [] { post_huge_wqe(IB_USER_VERBS_CMD_POST_RECV); }},
    {"path-query", query_path_that_just_fits}};

}  // namespace
}  // namespace rdmalab::test

int main(int argc, char** argv) {
  return rdmalab::test::guarded([&] { rdmalab::test::kBugs.at(argc > 1 ? argv[1] : "")(); });
}
