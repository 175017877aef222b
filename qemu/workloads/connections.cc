// SPDX-License-Identifier: GPL-2.0
// RDMA CM, through ucma.

#include "lib/devices.h"
#include "workloads/pair.h"
#include "workloads/stream.h"

namespace rdmalab::test {
namespace {

void resolve(CmId& client, const sockaddr_storage& server) {
  client.resolve_address(server);
  client.resolve_route();
}

void be_rejected() {
  const auto server = pair_listener();
  CmId client;
  client.set_tos(32);
  resolve(client, server->where());
  client.connect("may I");
  const Event request = server->expect(RDMA_CM_EVENT_CONNECT_REQUEST);
  compare(request.data.substr(0, 5), "may I", "a request's private data");
  CmId(request.id).reject("no").check("rdma_reject");
  client.expect(RDMA_CM_EVENT_REJECTED);
}

void find_no_listener() {
  const sockaddr_storage closed = pair_listener()->where();
  CmId client;
  resolve(client, closed);
  try {
    client.connect();
  } catch (const std::system_error& error) {
    // siw knows at once.
    if (error.code().value() == ECONNREFUSED) return;
    throw;
  }
  require(client.next_event().type != RDMA_CM_EVENT_ESTABLISHED, "a closed port takes nobody");
}

// iWARP shares its ports with TCP.
void find_plain_service() {
  const StreamListener service(address());
  CmId client;
  resolve(client, service.where);
  client.connect();
  service.passive_end();
  require(client.next_event().type != RDMA_CM_EVENT_ESTABLISHED, "a TCP service takes nobody");
}

// The listener goes while it has a request that nobody has answered.
void abandon_a_request() {
  auto server = pair_listener();
  CmId client;
  resolve(client, server->where());
  client.connect();
  require(becomes_readable(server->get()->channel->fd), "a request arrives");
  server.reset();
  require(client.next_event().type != RDMA_CM_EVENT_ESTABLISHED, "an abandoned request fails");
}

// Each passive end migrates to a channel of its own.
WORKLOAD(cm) {
  if (fabric() == "iwarp") find_plain_service();
  for (const bool ipv6 : {false, true}) {
    if (ipv6 && !has_ipv6()) continue;
    Pair pair(pair_listener(RDMA_PS_TCP, ipv6));
    pair.exchange();
    pair.disconnect();
  }
  Listener anywhere("0.0.0.0");
  CmId client;
  const auto passive = connect(client, anywhere, address());
  compare(transfer(client, *passive, pattern(100, 1)), pattern(100, 1), "a message");
  CmId rival;
  sockaddr_storage taken = anywhere.where(address());
  require(rdma_bind_addr(rival.get(), reinterpret_cast<sockaddr*>(&taken)) != 0,
          "a port that is taken cannot be bound");
  be_rejected();
  find_no_listener();
  abandon_a_request();
}

void exchange_datagrams(rdma_port_space space) {
  const auto server = pair_listener(space);
  CmId client(space), refused(space);
  resolve(client, server->where());
  client.connect();
  const auto passive = server->next_request();
  passive->accept();
  const rdma_ud_param way = client.expect(RDMA_CM_EVENT_ESTABLISHED).ud;
  passive->resources().post_receive(passive->qp());
  client.resources().buffer().replace(0, 500, pattern(500, space));
  client.resources().send_datagram(client.qp(), way, 500);
  passive->resources().complete();
  compare(passive->resources().buffer().substr(sizeof(ibv_grh), 500), pattern(500, space),
          "a datagram");

  resolve(refused, server->where());
  refused.connect();
  server->next_request()->reject("").check("rdma_reject");
  refused.expect(RDMA_CM_EVENT_UNREACHABLE);
}

WORKLOAD(cm_spaces) {
  exchange_datagrams(RDMA_PS_UDP);
  if (is_infiniband()) exchange_datagrams(RDMA_PS_IPOIB);
  const auto server = pair_listener(RDMA_PS_IB);
  CmId client(RDMA_PS_IB);
  const auto passive = connect(client, *server);
  compare(transfer(client, *passive, pattern(500, 1)), pattern(500, 1), "a message");
  checked(rdma_disconnect(client.get()), "rdma_disconnect");
  passive->expect(RDMA_CM_EVENT_DISCONNECTED);
}

// librdmacm never closes a device, so a child does all that would keep this one.
WORKLOAD(cm_address) {
  const SoftDevice device(fabric() == "roce" ? "rxe" : "siw", 40);
  in_child([&] {
    const auto connect_at = [](const std::string& host) {
      std::unique_ptr<Listener> server;
      // A new address becomes a GID in its own time.
      keep_trying([&] { server = std::make_unique<Listener>(host); });
      auto pair = std::make_unique<Pair>(std::move(server));
      pair->exchange();
      return pair;
    };
    const auto old = connect_at(device.address);
    run(fmt::format("ip address add 192.0.2.41/32 dev {}", device.link));
    run(fmt::format("ip address del {}/32 dev {}", device.address, device.link));
    CmId late;
    sockaddr_storage gone = socket_address(device.address, 0);
    require(rdma_bind_addr(late.get(), reinterpret_cast<sockaddr*>(&gone)) != 0,
            "an address that is gone cannot be bound");
    connect_at("192.0.2.41")->disconnect();
    return std::string();
  });
}

}  // namespace
}  // namespace rdmalab::test
