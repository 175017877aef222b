// SPDX-License-Identifier: GPL-2.0
#include "live/nldev.h"

#include <cstring>

#include "base/files.h"

namespace rdmalab::nldev {
namespace {

// From Linux 6.7, so older headers lack it.
constexpr unsigned kSrqGetRaw = RDMA_NLDEV_CMD_STAT_GET_STATUS + 1;

template <typename Visit>
void for_each_attribute(std::string_view payload, Visit visit) {
  const auto* attribute = reinterpret_cast<const nlattr*>(payload.data());
  while (mnl_attr_ok(attribute,
                     static_cast<int>(payload.end() - reinterpret_cast<const char*>(attribute)))) {
    visit(mnl_attr_get_type(attribute),
          std::string_view(static_cast<const char*>(mnl_attr_get_payload(attribute)),
                           mnl_attr_get_payload_len(attribute)));
    attribute = mnl_attr_next(attribute);
  }
}

Attributes parse(std::string_view payload) {
  Attributes attributes;
  for_each_attribute(payload,
                     [&](uint16_t type, std::string_view value) { attributes[type] = value; });
  return attributes;
}

Attributes parse(const nlmsghdr& message) {
  return parse({static_cast<const char*>(mnl_nlmsg_get_payload(&message)),
                mnl_nlmsg_get_payload_len(&message)});
}

}  // namespace

const Kind kQp{"qp", RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_CMD_RES_QP_GET_RAW,
               RDMA_NLDEV_ATTR_RES_QP, RDMA_NLDEV_ATTR_RES_LQPN};
const Kind kCq{"cq", RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_NLDEV_CMD_RES_CQ_GET_RAW,
               RDMA_NLDEV_ATTR_RES_CQ, RDMA_NLDEV_ATTR_RES_CQN};
const Kind kMr{"mr", RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_CMD_RES_MR_GET_RAW,
               RDMA_NLDEV_ATTR_RES_MR, RDMA_NLDEV_ATTR_RES_MRN};
const Kind kSrq{"srq", RDMA_NLDEV_CMD_RES_SRQ_GET, kSrqGetRaw, RDMA_NLDEV_ATTR_RES_SRQ,
                RDMA_NLDEV_ATTR_RES_SRQN};
const Kind kPd{"pd", RDMA_NLDEV_CMD_RES_PD_GET, 0, RDMA_NLDEV_ATTR_RES_PD, RDMA_NLDEV_ATTR_RES_PDN};
const Kind kCmId{"cm_id", RDMA_NLDEV_CMD_RES_CM_ID_GET, 0, RDMA_NLDEV_ATTR_RES_CM_ID,
                 RDMA_NLDEV_ATTR_RES_CM_IDN};

uint64_t Attributes::number(uint16_t type) const {
  uint64_t value = 0;
  std::memcpy(&value, at(type).data(), std::min(at(type).size(), sizeof(value)));
  return value;
}

std::string Attributes::text(uint16_t type) const {
  return at(type).substr(0, at(type).find('\0'));
}

netlink::Request request(unsigned command, unsigned flags, const Device& device) {
  netlink::Request request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);
  request.put(RDMA_NLDEV_ATTR_DEV_INDEX, device.index);
  return request;
}

std::vector<Device> devices() {
  std::vector<Device> all;
  // Opening the socket would load the RDMA core.
  if (!fs::exists("/sys/class/infiniband")) return all;
  netlink::Request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), NLM_F_DUMP)
      .send(NETLINK_RDMA, "cannot list RDMA devices", [&](const nlmsghdr& message) {
        const Attributes attributes = parse(message);
        all.push_back({static_cast<uint32_t>(attributes.number(RDMA_NLDEV_ATTR_DEV_INDEX)),
                       attributes.text(RDMA_NLDEV_ATTR_DEV_NAME),
                       attributes.number(RDMA_NLDEV_ATTR_DEV_NODE_TYPE)});
      });
  return all;
}

Device device(const std::string& name) {
  for (const Device& device : devices()) {
    if (device.name == name) return device;
  }
  throw Error("there is no RDMA device \"{}\"; \"rdma dev\" lists them", name);
}

Attributes port(const Device& device, uint32_t number) {
  netlink::Request query = request(RDMA_NLDEV_CMD_PORT_GET, NLM_F_ACK, device);
  query.put(RDMA_NLDEV_ATTR_PORT_INDEX, number);
  Attributes attributes;
  query.send(NETLINK_RDMA, "cannot query " + device.name,
             [&](const nlmsghdr& message) { attributes = parse(message); });
  return attributes;
}

Reply objects(const Device& device, const Kind& kind, bool raw, std::optional<uint32_t> id,
              const std::function<void()>& between) {
  netlink::Request query =
      request(raw ? kind.raw_command : kind.command, id ? NLM_F_ACK : NLM_F_DUMP, device);
  if (id) query.put(kind.id, *id);
  // The core finds one QP only on a port that is named. rxe and siw have no other.
  if (id && &kind == &kQp) query.put(RDMA_NLDEV_ATTR_PORT_INDEX, 1);

  Reply reply;
  reply.error = query.try_send(NETLINK_RDMA, [&](const nlmsghdr& message) {
    ++reply.messages;
    Attributes attributes = parse(message);
    if (id) return reply.entries.push_back(attributes);
    for_each_attribute(attributes[kind.table], [&](uint16_t, std::string_view entry) {
      reply.entries.push_back(parse(entry));
    });
    if (between) between();
  });
  return reply;
}

}  // namespace rdmalab::nldev
