// SPDX-License-Identifier: GPL-2.0
// Management datagrams, through umad.

#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>

#include "lib/infiniband.h"
#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

struct MadClass {
  uint8_t number;
  size_t data_at;
};

// Two that may use RMPP, with the shortest headers and the longest
constexpr MadClass kVendorClass = {0x3e, 40}, kDeviceAdministration = {0x10, 64};
constexpr uint8_t kGet = 0x01, kGetAnswer = 0x81;
constexpr std::array<uint8_t, 3> kOui = {0x00, 0x14, 0x05};
constexpr size_t kMethodAt = 3, kTransactionAt = 8, kRmppFlagsAt = 26, kOuiAt = 37;
constexpr size_t kMadSize = 256;

struct Mad {
  ib_user_mad_hdr header{};
  std::string bytes;
};

class MadAgent {
 public:
  MadAgent(const std::string& device, MadClass kind, bool serves) {
    for (const auto& entry : fs::directory_iterator("/sys/class/infiniband_mad")) {
      const fs::path name = entry.path().filename();
      if (name.native().starts_with("umad") && trim(read_file(entry.path() / "ibdev")) == device)
        file_ = open_file("/dev/infiniband" / name, O_RDWR);
    }
    checked(ioctl(file_.get(), IB_USER_MAD_ENABLE_PKEY), "cannot open a port for MADs");
    ib_user_mad_reg_req wanted{};
    wanted.qpn = wanted.mgmt_class_version = wanted.rmpp_version = 1;
    wanted.mgmt_class = kind.number;
    wanted.method_mask[0] = serves ? 1U << kGet : 0;
    std::ranges::copy(kOui, wanted.oui);
    checked(ioctl(file_.get(), IB_USER_MAD_REGISTER_AGENT, &wanted), "cannot register an agent");
    id_ = wanted.id;
  }

  void send(Mad mad) const {
    mad.header.id = id_;
    mad.header.qpn = htonl(1);
    mad.header.qkey = htonl(0x80010000);
    write_all(
        file_.get(),
        std::string(reinterpret_cast<const char*>(&mad.header), sizeof(mad.header)) + mad.bytes,
        "cannot send a MAD");
  }

  // A long one is refused at first, with its length.
  Mad receive() const {
    require(becomes_readable(file_.get()), "a MAD arrives");
    Mad mad;
    std::string room(sizeof(mad.header) + kMadSize, '\0');
    for (;; room.resize(mad.header.length)) {
      const ssize_t size = read(file_.get(), room.data(), room.size());
      memcpy(&mad.header, room.data(), sizeof(mad.header));
      if (size < 0 && errno == ENOSPC && mad.header.length > room.size()) continue;
      mad.bytes = room.substr(0, static_cast<size_t>(checked(size, "cannot receive a MAD")))
                      .substr(sizeof(mad.header));
      return mad;
    }
  }

  void unregister() {
    checked(ioctl(file_.get(), IB_USER_MAD_UNREGISTER_AGENT, &id_), "unregister");
  }

 private:
  Fd file_;
  uint32_t id_ = 0;
};

Mad mad_to(const std::string& device, MadClass kind, const std::string& data, uint32_t timeout_ms) {
  static char transaction = 0;
  Mad mad{{}, std::string(kind.data_at, '\0') + data};
  mad.header.lid = htons(static_cast<uint16_t>(std::stoi(lid_of(device))));
  mad.header.timeout_ms = timeout_ms;
  mad.header.retries = 1;
  mad.bytes.replace(0, 4, {1, static_cast<char>(kind.number), 1, kGet});
  mad.bytes[kTransactionAt + 7] = ++transaction;
  mad.bytes[kRmppFlagsAt] = mad.bytes.size() > kMadSize ? 1 : 0;
  std::ranges::copy(kOui, &mad.bytes[kOuiAt]);
  return mad;
}

void exchange_mads(const std::string& far, MadClass kind) {
  const size_t room = kMadSize - kind.data_at;
  MadAgent client(device_name(), kind, false), server(far, kind, true);
  for (const size_t size : {room, size_t{5000}}) {
    client.send(mad_to(far, kind, pattern(size, 1), 10'000));
    const Mad request = server.receive();
    compare(request.bytes.substr(kind.data_at), pattern(size, 1), "a MAD");
    Mad answer = mad_to(device_name(), kind, pattern(size, 2), 0);
    answer.bytes[kMethodAt] = static_cast<char>(kGetAnswer);
    answer.bytes.replace(kTransactionAt, 8, request.bytes, kTransactionAt, 8);
    server.send(answer);
    compare(client.receive().bytes.substr(kind.data_at), pattern(size, 2), "the answer to a MAD");
  }
  client.send(mad_to(far, kind, pattern(room, 3), 20));
  require(client.receive().header.status == ETIMEDOUT, "a MAD without an answer times out");
  // Its request is still waiting for an answer.
  client.send(mad_to(far, kind, pattern(room, 4), 10'000));
  client.unregister();
}

WORKLOAD(mad) {
  const std::string far = has_second_adapter() ? from_lab("RDMALAB_DEV2") : device_name();
  for (const MadClass kind : {kVendorClass, kDeviceAdministration}) exchange_mads(far, kind);

  require(contains(run("saquery NodeRecord"), "NodeRecord"), "the SA lists the nodes");
  require(contains(run("saquery -p --slid " + lid_of(device_name()) + " --dlid " + lid_of(far)),
                   "PathRecord"),
          "the SA has a path");
  require(contains(run("smpquery portinfo " + lid_of(far) + " 1"), "Active"), "the SMA answers");
  require(contains(run("smpquery -D nodeinfo 0"), "Channel Adapter"), "the own SMA answers");
  require(counter("perfquery " + lid_of(far) + " 1", "PortRcvPkts") > 0, "the PMA counts packets");
}

}  // namespace
}  // namespace rdmalab::test
