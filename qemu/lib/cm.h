// SPDX-License-Identifier: GPL-2.0
// librdmacm with owners for its objects. What a test does not ask about throws on failure.
#pragma once

#include <rdma/rdma_cma.h>

#include "lib/verbs.h"

namespace rdmalab::test {

struct Event {
  rdma_cm_event_type type;
  int status;
  std::string data;
  rdma_ud_param ud;
  rdma_cm_id* id;
};

class CmId {
 public:
  explicit CmId(rdma_port_space space = RDMA_PS_TCP);
  // Takes over the id of a connection request.
  explicit CmId(rdma_cm_id* request);
  CmId(const CmId&) = delete;
  CmId& operator=(const CmId&) = delete;
  ~CmId();

  rdma_cm_id* get() const { return id_; }
  ibv_qp* qp() const { return id_->qp; }
  Resources& resources() { return *resources_; }
  // As ibv_query_qp() has it.
  // Not for iWARP, which has no SL: stock siw answers with what was on the heap.
  int qp_sl() const { return query_qp(qp()).ah_attr.sl; }
  int path_sl() const { return id_->route.path_rec->sl; }

  Errno set_service_level(unsigned sl);
  void set_tos(uint8_t tos);
  // Offers the kernel a path to the resolved address, as librdmacm does with ibacm's.
  Errno supply_path(unsigned sl);
  void resolve_address(const sockaddr_storage& destination);
  void resolve_route();
  // Binds to `own`, makes a QP, and returns the event that ends the join.
  Event join(const std::string& own, const std::string& group, bool send_only = false);
  // Returns parameters that suit the QP.
  rdma_conn_param make_qp();
  // These two make a QP. Neither waits for the connection.
  void connect(const std::string& data = {});
  void accept();
  Errno reject(const std::string& data);

  Event next_event();
  Event expect(rdma_cm_event_type type);

  // It sees the attributes of the QP before that is made.
  std::function<void(ibv_qp_init_attr&)> shape_qp = [](ibv_qp_init_attr&) {};
  // Whether an iWARP connection gets its last event before its id goes. In older kernels, such as
  // 5.10.223, iw_cm may hand that to an id that is already freed.
  static inline bool awaits_close = false;

 private:
  rdma_event_channel* channel_ = made(rdma_create_event_channel(), "rdma_create_event_channel");
  rdma_cm_id* id_ = nullptr;
  std::optional<Resources> resources_;
  std::optional<ibv_ah_attr> group_;
  bool is_open_ = false;
};

class Listener : public CmId {
 public:
  // Port 0 takes any free one.
  explicit Listener(const std::string& host = address(), rdma_port_space space = RDMA_PS_TCP,
                    uint16_t port = 0);

  // Where to find it. A wildcard listener needs to be told by which address.
  sockaddr_storage where(const std::string& host = {}) const;
  std::unique_ptr<CmId> next_request();

 private:
  std::string host_;
};

// It sees the passive end, and the attributes of its QP before that is made.
using PassiveShape = std::function<void(CmId&, ibv_qp_init_attr&)>;

// Takes `client`, whose route is resolved, to an established connection. Returns the passive end.
std::unique_ptr<CmId> establish(CmId& client, Listener& server, const PassiveShape& shape = {});
// The same from a fresh id.
std::unique_ptr<CmId> connect(CmId& client, Listener& server, const std::string& host = {});
// Sends `text`, and returns what arrived.
std::string transfer(CmId& from, CmId& to, const std::string& text);

// A listener and both ends of a connection to it.
struct Connection {
  Listener server;
  CmId active;
  std::unique_ptr<CmId> passive = connect(active, server);
};

}  // namespace rdmalab::test
