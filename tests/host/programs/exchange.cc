// SPDX-License-Identifier: GPL-2.0
// exchange active|passive DEVICE OWN PEER: one end of a conversation that uses none of our
// features. It prints all that it sees, as "ROLE LINK STEP: what", for a comparison of stock with
// patched.

#include "host/programs/transcript.h"
#include "lib/tcp.h"

namespace rdmalab::test {
namespace {

// A TCP connection on this port keeps the two ends in step.
constexpr uint16_t kControlPort = 7599;

class Exchange {
 public:
  explicit Exchange(const Strings& arguments)
      : role_(arguments.at(0)),
        device_(arguments.at(1)),
        own_(arguments.at(2)),
        peer_(arguments.at(3)) {
    if (is_active()) {
      keep_trying([&] { control_ = tcp_connect(socket_address(peer_, kControlPort)); });
    } else {
      const Fd listener = tcp_listen(socket_address(own_, kControlPort));
      control_ = Fd(accept(listener.get(), nullptr, nullptr), "accept");
    }
  }

  void play() {
    step("errors", [&] { bad_calls(); });
    converse();
    if (fabric() == "ib") return;
    // Priority 3 is the lossless class, and the ingress map is not the inverse of the egress map.
    link_ = "vlan";
    own_ = is_active() ? "192.0.2.129" : "192.0.2.130";
    peer_ = is_active() ? "192.0.2.130" : "192.0.2.129";
    const Vlan vlan(own_, "egress-qos-map 0:3 1:1 6:6 ingress-qos-map 3:1");
    converse();
  }

 private:
  bool is_active() const { return role_ == "active"; }
  void say(const std::string& what) const {
    fmt::print("{} {} {}: {}\n", role_, link_, step_, what);
  }

  // Waits for the other end, and trades a line with it.
  std::string meet(const std::string& text = "") {
    write_all(control_.get(), text + "\n", "control");
    std::string answer;
    for (char c = 0; read(control_.get(), &c, 1) == 1; answer += c) {
      if (c == '\n') return answer;
    }
    throw Error("the other end is gone");
  }

  void step(const char* name, const std::function<void()>& work) {
    step_ = name;
    ++port_;
    meet();
    work();
    meet();
    for (const std::string& frame : frames_.take(std::exchange(qps_, {}))) say("frame " + frame);
  }

  void converse() {
    step("rc", [&] { connection(0); });
    step("tos", [&] { connection(16); });
    step("reject", [&] { refusal(true); });
    step("no-listener", [&] { refusal(false); });
    step("verbs-rc", [&] { plain_verbs(IBV_QPT_RC); });
    step("verbs-uc", [&] { plain_verbs(IBV_QPT_UC); });
    if (fabric() == "iwarp") return;
    step("ud", [&] { datagram(); });
    step("multicast", [&] { multicast(); });
  }

  Event event(CmId& id) const {
    Event seen = id.next_event();
    say(fmt::format("event {} status={}", rdma_event_str(seen.type), seen.status));
    if (seen.type == RDMA_CM_EVENT_REJECTED) say("data " + in_hex(seen.data));
    return seen;
  }

  void completion(Resources& own) const {
    ibv_wc seen{};
    if (!eventually([&] { return ibv_poll_cq(own.cq(), 1, &seen) == 1; }))
      throw Error("no completion");
    say(seen.status != IBV_WC_SUCCESS ? fmt::format("completion {}", ibv_wc_status_str(seen.status))
        : seen.opcode != IBV_WC_RECV
            ? fmt::format("completion opcode={}", static_cast<int>(seen.opcode))
            : fmt::format("received bytes={} flags={} sl={}", seen.byte_len, seen.wc_flags,
                          seen.sl));
  }

  void describe(ibv_qp* qp) {
    qps_.insert(qp->qp_num);
    // Stock siw leaves the address as it found it on the heap.
    if (fabric() == "iwarp") return;
    const ibv_qp_attr now = query_qp(qp);
    say(fmt::format("qp state={} mtu={} class={} sl={}", static_cast<int>(now.qp_state),
                    static_cast<int>(now.path_mtu), now.ah_attr.grh.traffic_class, now.ah_attr.sl));
  }

  void aim(CmId& id, uint8_t tos = 0) {
    if (tos != 0) id.set_tos(tos);
    id.resolve_address(socket_address(peer_, port_));
    id.resolve_route();
    if (fabric() != "iwarp") say(fmt::format("path sl={}", id.path_sl()));
  }

  void dumps() const {
    const nldev::Device device = nldev::device(device_);
    for (const nldev::Kind* kind :
         {&nldev::kQp, &nldev::kCq, &nldev::kMr, &nldev::kPd, &nldev::kCmId}) {
      for (const nldev::Attributes& entry : nldev::objects(device, *kind, false).entries)
        say(kind->name + describe_entry(entry));
    }
    say("port" + describe_entry(nldev::port(device, 1)));
  }

  void send_and_read(Resources& own, ibv_qp* qp) {
    describe(qp);
    own.post_receive(qp);
    const Strings window = words(meet(
        fmt::format("{} {}", reinterpret_cast<uintptr_t>(own.buffer().data()), own.mr()->rkey)));
    if (is_active()) own.post_send(qp, 20);
    completion(own);
    for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
      if (!is_active() || (opcode == IBV_WR_RDMA_READ && qp->qp_type == IBV_QPT_UC)) continue;
      own.access(qp, opcode, 24, std::stoull(window.at(0)),
                 static_cast<uint32_t>(std::stoul(window.at(1))));
    }
    meet();
  }

  void connection(uint8_t tos) {
    std::optional<Listener> server;
    if (!is_active()) server.emplace(own_, RDMA_PS_TCP, port_);
    meet();
    auto id = is_active() ? std::make_unique<CmId>() : std::make_unique<CmId>(event(*server).id);
    if (is_active()) aim(*id, tos);
    is_active() ? id->connect("hello") : id->accept();
    event(*id);
    send_and_read(id->resources(), id->qp());
    if (tos == 0) dumps();
    meet();
    if (is_active()) rdma_disconnect(id->get());
    // On iWARP, which events a close gives depends on which end is faster.
    fabric() == "iwarp" ? id->next_event() : event(*id);
    if (!is_active()) rdma_disconnect(id->get());
    meet();
  }

  void refusal(bool listening) {
    std::optional<Listener> server;
    if (!is_active() && listening) server.emplace(own_, RDMA_PS_TCP, port_);
    meet();
    if (server) say("reject " + CmId(event(*server).id).reject("busy").name());
    if (!is_active()) return;
    CmId id;
    aim(id);
    rdma_conn_param parameters = id.make_qp();
    const Errno result = Errno::of(rdma_connect(id.get(), &parameters));
    say("connect " + result.name());
    if (result.value == 0) event(id);
  }

  // As ibv_rc_pingpong: no CM, and SL 0.
  void plain_verbs(ibv_qp_type type) {
    const auto context = open_device(device_);
    Resources own(context.get());
    ibv_qp_init_attr wish = own.qp_attributes(type);
    const Verb<ibv_qp> qp(ibv_create_qp(own.pd(), &wish));
    say("create " + Errno::of(qp ? 0 : -1).name());
    if (fabric() == "iwarp") return;

    ibv_port_attr port{};
    ibv_query_port(context.get(), 1, &port);
    const Strings peer = words(meet(fmt::format("{} {}", qp->qp_num, port.lid)));
    ibv_ah_attr address{};
    if (fabric() != "ib") address = ethernet_address(context.get(), own_, peer_);
    address.dlid = static_cast<uint16_t>(std::stoul(peer.at(1)));
    address.port_num = 1;
    connect_qp(qp.get(), address, static_cast<uint32_t>(std::stoul(peer.at(0))), 20, 6);
    send_and_read(own, qp.get());
    if (is_active() && type == IBV_QPT_RC) {
      ibv_send_wr without_a_key{};
      without_a_key.opcode = IBV_WR_RDMA_READ;
      own.post(qp.get(), 8, without_a_key);
      completion(own);
    }
    meet();
  }

  void datagram() {
    std::optional<Listener> server;
    if (!is_active()) server.emplace(own_, RDMA_PS_UDP, port_);
    meet();
    auto id = is_active() ? std::make_unique<CmId>(RDMA_PS_UDP)
                          : std::make_unique<CmId>(event(*server).id);
    if (is_active()) aim(*id);
    is_active() ? id->connect() : id->accept();
    const rdma_ud_param to = is_active() ? event(*id).ud : rdma_ud_param();
    send_datagram(*id, to);
  }

  void multicast() {
    CmId id(RDMA_PS_UDP);
    sockaddr_storage local = socket_address(own_, 0);
    sockaddr_storage group = socket_address("239.0.2.1", 0);
    checked(rdma_bind_addr(id.get(), reinterpret_cast<sockaddr*>(&local)), "rdma_bind_addr");
    id.make_qp();
    checked(rdma_join_multicast(id.get(), reinterpret_cast<sockaddr*>(&group), nullptr), "join");
    const rdma_ud_param to = event(id).ud;
    qps_.insert(id.qp()->qp_num);
    meet();
    // It may not arrive: OpenSM answers a join before it has written the switch's table.
    if (is_active()) id.resources().send_datagram(id.qp(), to, 20);
    meet();
  }

  void send_datagram(CmId& id, const rdma_ud_param& to) {
    qps_.insert(id.qp()->qp_num);
    id.resources().post_receive(id.qp());
    meet();
    is_active() ? id.resources().send_datagram(id.qp(), to, 20) : completion(id.resources());
  }

  void bad_calls() {
    CmId id;
    uint32_t value = 0;
    for (const int option : {int{RDMA_OPTION_ID_TOS}, 127})
      say("option " +
          Errno::of(rdma_set_option(id.get(), RDMA_OPTION_ID, option, &value, 3)).name());
    sockaddr_storage foreign = socket_address("198.51.100.1", 0);
    say("bind " +
        Errno::of(rdma_bind_addr(id.get(), reinterpret_cast<sockaddr*>(&foreign))).name());
    say("path " + id.supply_path(0).name());
    const nldev::Device device = nldev::device(device_);
    say("lookup " + Errno{nldev::objects(device, nldev::kCq, false, 99'999).error}.name());
    const Listener wildcard("0.0.0.0", RDMA_PS_TCP, port_);
    sockaddr_storage taken = socket_address(own_, port_);
    CmId second;
    say("bind " +
        Errno::of(rdma_bind_addr(second.get(), reinterpret_cast<sockaddr*>(&taken))).name());
    meet();
  }

  std::string role_, device_, own_, peer_;
  std::string link_ = "plain";
  std::string step_;
  uint16_t port_ = 7600;
  Fd control_;
  std::set<uint32_t> qps_;
  FrameLog frames_{device_, kControlPort};
};

}  // namespace
}  // namespace rdmalab::test

int main(int argc, char** argv) {
  return rdmalab::test::guarded([&] { rdmalab::test::Exchange({argv + 1, argv + argc}).play(); });
}
