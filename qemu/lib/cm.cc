// SPDX-License-Identifier: GPL-2.0
#include "lib/cm.h"

#include <rdma/rdma_cm_sl.h>

namespace rdmalab::test {
namespace {

constexpr int kResolveMs = 10'000;

sockaddr* generic(sockaddr_storage& address) {
  return reinterpret_cast<sockaddr*>(&address);
}

}  // namespace

CmId::CmId(rdma_port_space space) {
  checked(rdma_create_id(channel_, &id_, nullptr, space), "rdma_create_id");
}

CmId::CmId(rdma_cm_id* request) : id_(request) {
  checked(rdma_migrate_id(id_, channel_), "rdma_migrate_id");
}

CmId::~CmId() {
  // A QP in a multicast group cannot be destroyed.
  if (id_->qp != nullptr && group_) ibv_detach_mcast(id_->qp, &group_->grh.dgid, group_->dlid);
  const bool will_close = awaits_close && is_open_ && id_->qp != nullptr &&
                          id_->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
  if (id_->qp != nullptr) rdma_destroy_qp(id_);
  if (will_close) {
    guarded([&] {
      while (is_open_) next_event();
    });
  }
  resources_.reset();
  rdma_destroy_id(id_);
  rdma_destroy_event_channel(channel_);
}

Errno CmId::set_service_level(unsigned sl) {
  auto value = static_cast<uint8_t>(sl);
  return Errno::of(rdma_set_option(id_, RDMA_OPTION_ID, RDMA_OPTION_ID_SL, &value, sizeof(value)));
}

void CmId::set_tos(uint8_t tos) {
  checked(rdma_set_option(id_, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, sizeof(tos)),
          "set the TOS");
}

Errno CmId::supply_path(unsigned sl) {
  ibv_path_data data{};
  data.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL;
  data.path.sgid = id_->route.addr.addr.ibaddr.sgid;
  data.path.dgid = id_->route.addr.addr.ibaddr.dgid;
  data.path.pkey = 0xffff;
  data.path.qosclass_sl = htons(static_cast<uint16_t>(sl));
  data.path.mtu = IBV_MTU_256;
  return Errno::of(rdma_set_option(id_, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &data, sizeof(data)));
}

void CmId::resolve_address(const sockaddr_storage& destination) {
  sockaddr_storage copy = destination;
  checked(rdma_resolve_addr(id_, nullptr, generic(copy), kResolveMs), "rdma_resolve_addr");
  expect(RDMA_CM_EVENT_ADDR_RESOLVED);
}

void CmId::resolve_route() {
  checked(rdma_resolve_route(id_, kResolveMs), "rdma_resolve_route");
  expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
}

Event CmId::join(const std::string& own, const std::string& group, bool send_only) {
  sockaddr_storage local = socket_address(own, 0), where = socket_address(group, 0);
  checked(rdma_bind_addr(id_, generic(local)), "rdma_bind_addr");
  make_qp();
  resources_->post_receive(qp());
  rdma_cm_join_mc_attr_ex how{
      RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS,
      send_only ? RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER : RDMA_MC_JOIN_FLAG_FULLMEMBER,
      generic(where)};
  // On InfiniBand it fails while IPoIB joins its own group again, as after a test of OpenSM.
  keep_trying(
      [&] { checked(rdma_join_multicast_ex(id_, &how, nullptr), "rdma_join_multicast_ex"); });
  return next_event();
}

rdma_conn_param CmId::make_qp() {
  resources_.emplace(id_->verbs);
  ibv_qp_init_attr attributes = resources_->qp_attributes(id_->qp_type);
  shape_qp(attributes);
  checked(rdma_create_qp(id_, resources_->pd(), &attributes), "rdma_create_qp");
  rdma_conn_param parameters{};
  parameters.responder_resources = parameters.initiator_depth = 2;
  parameters.retry_count = 6;
  parameters.rnr_retry_count = 7;
  return parameters;
}

void CmId::connect(const std::string& data) {
  rdma_conn_param parameters = make_qp();
  parameters.private_data = data.empty() ? nullptr : data.data();
  parameters.private_data_len = static_cast<uint8_t>(data.size());
  checked(rdma_connect(id_, &parameters), "rdma_connect");
}

void CmId::accept() {
  rdma_conn_param parameters = make_qp();
  checked(rdma_accept(id_, &parameters), "rdma_accept");
  is_open_ = true;
}

Errno CmId::reject(const std::string& data) {
  return Errno::of(
      rdma_reject(id_, data.empty() ? nullptr : data.data(), static_cast<uint8_t>(data.size())));
}

Event CmId::next_event() {
  if (!becomes_readable(channel_->fd)) throw Error("no CM event came");
  rdma_cm_event* raw = nullptr;
  checked(rdma_get_cm_event(channel_, &raw), "rdma_get_cm_event");
  Event event{raw->event, raw->status, {}, raw->param.ud, raw->id};
  if (const void* data = raw->param.conn.private_data) {
    event.data.assign(static_cast<const char*>(data), raw->param.conn.private_data_len);
  }
  if (event.type == RDMA_CM_EVENT_MULTICAST_JOIN) group_ = event.ud.ah_attr;
  is_open_ = event.type == RDMA_CM_EVENT_ESTABLISHED;
  rdma_ack_cm_event(raw);
  return event;
}

Event CmId::expect(rdma_cm_event_type type) {
  Event event = next_event();
  if (event.type != type) {
    throw Error("got {} with status {} in place of {}", rdma_event_str(event.type), event.status,
                rdma_event_str(type));
  }
  return event;
}

Listener::Listener(const std::string& host, rdma_port_space space, uint16_t port)
    : CmId(space), host_(host) {
  sockaddr_storage local = socket_address(host, port);
  checked(rdma_bind_addr(get(), generic(local)), "rdma_bind_addr");
  checked(rdma_listen(get(), 64), "rdma_listen");
}

sockaddr_storage Listener::where(const std::string& host) const {
  return socket_address(host.empty() ? host_ : host, ntohs(rdma_get_src_port(get())));
}

std::unique_ptr<CmId> Listener::next_request() {
  return std::make_unique<CmId>(expect(RDMA_CM_EVENT_CONNECT_REQUEST).id);
}

std::unique_ptr<CmId> establish(CmId& client, Listener& server, const PassiveShape& shape) {
  client.connect();
  std::unique_ptr<CmId> passive = server.next_request();
  if (shape) passive->shape_qp = std::bind_front(shape, std::ref(*passive));
  passive->accept();
  client.expect(RDMA_CM_EVENT_ESTABLISHED);
  passive->expect(RDMA_CM_EVENT_ESTABLISHED);
  return passive;
}

std::unique_ptr<CmId> connect(CmId& client, Listener& server, const std::string& host) {
  client.resolve_address(server.where(host));
  client.resolve_route();
  return establish(client, server);
}

std::string transfer(CmId& from, CmId& to, const std::string& text) {
  to.resources().post_receive(to.qp());
  from.resources().buffer().replace(0, text.size(), text);
  from.resources().post_send(from.qp(), static_cast<uint32_t>(text.size()));
  from.resources().complete();
  return to.resources().buffer().substr(0, to.resources().complete().byte_len);
}

}  // namespace rdmalab::test
