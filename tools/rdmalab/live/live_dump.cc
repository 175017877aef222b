// SPDX-License-Identifier: GPL-2.0
#include "live/live_dump.h"

#include "live/machine.h"
#include "live/nldev.h"

namespace rdmalab {
namespace {

const nldev::Kind& kind_named(const std::string& name) {
  for (const nldev::Kind* kind : {&nldev::kQp, &nldev::kCq, &nldev::kMr, &nldev::kSrq}) {
    if (name == kind->name) return *kind;
  }
  throw Error("there are no raw dumps of \"{}\"", name);
}

// The raw dump does not say who owns an object, but the ordinary one does.
void add_owners(RawObjects& objects, const nldev::Kind& kind, const nldev::Reply& listed) {
  std::map<uint64_t, const nldev::Attributes*> by_id;
  for (const nldev::Attributes& entry : listed.entries) {
    if (entry.contains(kind.id)) by_id[entry.number(kind.id)] = &entry;
  }
  std::map<uint32_t, std::string> commands;
  for (RawObject& object : objects) {
    if (!object.id || !by_id.contains(*object.id)) continue;
    const nldev::Attributes& entry = *by_id[*object.id];
    if (entry.contains(RDMA_NLDEV_ATTR_RES_KERN_NAME))
      object.comm = "[" + entry.text(RDMA_NLDEV_ATTR_RES_KERN_NAME) + "]";
    if (!entry.contains(RDMA_NLDEV_ATTR_RES_PID)) continue;
    object.pid = entry.number(RDMA_NLDEV_ATTR_RES_PID);
    // The process may be gone by now.
    const auto [command, is_new] = commands.try_emplace(*object.pid);
    if (is_new) command->second = trim(kernel_attribute(fmt::format("/proc/{}/comm", *object.pid)));
    object.comm = command->second;
  }
}

}  // namespace

Dump dump_live(const std::string& kind, const std::string& device, std::optional<uint32_t> id) {
  const auto devices = device.empty() ? nldev::devices() : std::vector{nldev::device(device)};
  if (devices.empty()) throw Error("there is no RDMA device; --from reads a saved dump");

  // The core cannot look up QP0 and QP1 by their numbers.
  if (kind == "qp" && id <= 1) id.reset();
  Dump dump;
  for (const nldev::Device& each : devices) {
    const nldev::Reply reply = nldev::objects(each, kind_named(kind), true, id);
    if (reply.error == EPERM) throw Error("raw dumps need CAP_NET_ADMIN; run this as root");
    if (reply.error == EINVAL || reply.error == EOPNOTSUPP) {
      dump.silent.push_back(each.name);
    } else if (reply.error != 0 && reply.error != ENOENT) {
      throw std::system_error(reply.error, std::generic_category(), "cannot dump " + each.name);
    }
    RawObjects objects;
    for (const nldev::Attributes& entry : reply.entries) {
      if (!entry.contains(RDMA_NLDEV_ATTR_RES_RAW)) continue;
      const std::string& bytes = entry.at(RDMA_NLDEV_ATTR_RES_RAW);
      objects.push_back({each.name, bytes, id_in(bytes) ? id_in(bytes) : id});
    }
    if (objects.empty()) continue;
    add_owners(objects, kind_named(kind), nldev::objects(each, kind_named(kind), false, id));
    std::ranges::move(objects, std::back_inserter(dump.objects));
  }
  if (dump.silent.size() == devices.size()) {
    throw Error("{} offers no raw {} dump; rxe and siw need our modules{}", join(dump.silent, ", "),
                kind, kind == "srq" ? ", and Linux 6.7 or later" : "");
  }
  return dump;
}

}  // namespace rdmalab
