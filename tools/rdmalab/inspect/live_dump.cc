// SPDX-License-Identifier: GPL-2.0
#include "inspect/live_dump.h"

#include "netlink/nldev.h"
#include "util/error.h"
#include "util/text.h"

namespace rdmalab {
namespace {

const nldev::Kind& kind_named(const std::string& name) {
  for (const nldev::Kind* kind : {&nldev::kQp, &nldev::kCq, &nldev::kMr, &nldev::kSrq}) {
    if (name == kind->name) return *kind;
  }
  throw Error("there are no raw dumps of \"{}\"", name);
}

nldev::Reply ask(const nldev::Device& device, const nldev::Kind& kind, std::optional<uint32_t> id) {
  nldev::Reply reply = nldev::objects(device, kind, true, id);
  // The core cannot look up QP0 and QP1 by their numbers.
  if (id && &kind == &nldev::kQp && *id <= 1) return nldev::objects(device, kind, true);
  return reply.error == ENOENT ? nldev::Reply() : reply;
}

}  // namespace

LiveDump dump_live(const std::string& kind, const std::string& device, std::optional<uint32_t> id) {
  const auto devices = device.empty() ? nldev::devices() : std::vector{nldev::device(device)};
  if (devices.empty()) throw Error("there is no RDMA device; --from reads a saved dump");

  LiveDump dump;
  for (const nldev::Device& each : devices) {
    const nldev::Reply reply = ask(each, kind_named(kind), id);
    if (reply.error == EPERM) throw Error("raw dumps need CAP_NET_ADMIN; run this as root");
    if (reply.error == EINVAL || reply.error == EOPNOTSUPP) {
      dump.silent.push_back(each.name);
    } else if (reply.error != 0) {
      throw std::system_error(reply.error, std::generic_category(), "cannot dump " + each.name);
    }
    for (const nldev::Attributes& entry : reply.entries) {
      if (entry.contains(RDMA_NLDEV_ATTR_RES_RAW))
        dump.objects.push_back({each.name, entry.at(RDMA_NLDEV_ATTR_RES_RAW)});
    }
  }
  if (dump.silent.size() == devices.size()) {
    throw Error("{} offers no raw {} dump; rxe and siw need our modules{}", join(dump.silent, ", "),
                kind, kind == "srq" ? ", and Linux 6.7 or later" : "");
  }
  return dump;
}

}  // namespace rdmalab
