// SPDX-License-Identifier: GPL-2.0
// The default InfiniBand fabric with OpenSM stopped, so that a test can write the switch's tables.
#pragma once

#include <infiniband/mad.h>

#include "guest/matchers.h"
#include "lib/infiniband.h"

namespace rdmalab::test {

class Unmanaged : public OnFabric {
 protected:
  using Block = std::array<uint8_t, IB_SMP_DATA_SIZE>;
  static constexpr uint32_t kQkey = 0x1234;

  // A QP that has needed no CM.
  struct End {
    End(const std::string& device, ibv_qp_type type)
        : context(open_device(device)), qp(own.new_qp(type)) {
      address.dlid = static_cast<uint16_t>(std::stoi(lid_of(device)));
      address.port_num = 1;
      if (type != IBV_QPT_UD) return;
      start_datagrams(qp.get(), kQkey);
      own.post_receive(qp.get());
    }

    Verb<ibv_context> context;
    Resources own{context.get()};
    Verb<ibv_qp> qp;
    ibv_ah_attr address{};
  };

  void SetUp() override {
    OnFabric::SetUp();
    rate_ = link_rate();
    set_link_rate(0);
    kill_manager();
    int classes = IB_SMI_DIRECT_CLASS;
    port_ = made(mad_rpc_open_port(device_name().data(), 1, &classes, 1), "mad_rpc_open_port");
    near.emplace("hca0", IBV_QPT_UD);
    far.emplace("hca1", IBV_QPT_UD);
  }

  // A new OpenSM writes every table again.
  void TearDown() override {
    if (port_ == nullptr) return;
    mad_rpc_close_port(port_);
    set_link_rate(0);
    start_manager();
    wait_for_fabric();
    set_link_rate(rate_);
  }

  // Reads an attribute at the end of a directed route, and writes back what `change` makes of it.
  void edit(unsigned attribute, unsigned modifier, const std::function<void(Block&)>& change,
            std::string route = "0,1") {
    ib_portid_t node{};
    str2drpath(&node.drpath, route.data(), 0, 0);
    Block block{};
    made(smp_query_via(block.data(), &node, attribute, modifier, 0, port_), "a query");
    change(block);
    made(smp_set_via(block.data(), &node, attribute, modifier, 0, port_), "a change");
  }

  void set_port_field(unsigned port, MAD_FIELDS field, uint32_t value,
                      const std::string& route = "0,1") {
    const auto change = [&](Block& info) {
      for (const MAD_FIELDS state : {IB_PORT_STATE_F, IB_PORT_PHYS_STATE_F})
        mad_set_field(info.data(), 0, state, 0);
      mad_set_field(info.data(), 0, field, value);
    };
    edit(IB_ATTR_PORT_INFO, port, change, route);
  }

  // A datagram from the first adapter to the second.
  void send(uint32_t length, uint8_t sl = 0) {
    rdma_ud_param to{nullptr, 0, far->address, far->qp->qp_num, kQkey};
    to.ah_attr.sl = sl;
    near->own.send_datagram(near->qp.get(), to, length);
  }

  // Of the first that has arrived.
  uint32_t length_received() {
    return far->own.complete().byte_len - static_cast<uint32_t>(sizeof(ibv_grh));
  }

  static int64_t at_switch(unsigned port, const std::string& name) {
    return counter(fmt::format("perfquery {} {}", switch_lid(), port), name);
  }

  std::optional<End> near, far;

 private:
  ibmad_port* port_ = nullptr;
  uint64_t rate_ = 0;
};

}  // namespace rdmalab::test
