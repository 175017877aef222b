// SPDX-License-Identifier: GPL-2.0
#include <fstream>
#include <span>

#include "base/error.h"
#include "live/nldev.h"
#include "live/record.h"

namespace rdmalab {
namespace {

const nldev::Kind& kind_named(const std::string& name) {
  for (const nldev::Kind* kind : {&nldev::kQp, &nldev::kCq, &nldev::kMr, &nldev::kSrq}) {
    if (name == kind->name) return *kind;
  }
  throw Error("there are no raw dumps of \"{}\"", name);
}

// The raw dump does not say who owns an object, but the ordinary one does.
void add_owners(std::span<RawObject> objects, const nldev::Kind& kind, const nldev::Reply& listed) {
  std::map<uint64_t, const nldev::Attributes*> by_id;
  for (const nldev::Attributes& entry : listed.entries) {
    if (entry.contains(kind.id)) by_id[entry.number(kind.id)] = &entry;
  }
  std::map<uint32_t, std::string> commands;
  for (RawObject& object : objects) {
    const auto header = header_of(object.bytes);
    const std::optional<uint32_t> id = header ? le32toh(header->id) : object.id;
    if (!id || !by_id.contains(*id)) continue;
    const nldev::Attributes& entry = *by_id[*id];
    if (entry.contains(RDMA_NLDEV_ATTR_RES_KERN_NAME))
      object.comm = "[" + entry.text(RDMA_NLDEV_ATTR_RES_KERN_NAME) + "]";
    if (!entry.contains(RDMA_NLDEV_ATTR_RES_PID)) continue;
    object.pid = entry.number(RDMA_NLDEV_ATTR_RES_PID);
    // The process may be gone by now.
    const auto [command, is_new] = commands.try_emplace(*object.pid);
    if (is_new)
      std::getline(std::ifstream(fmt::format("/proc/{}/comm", *object.pid)), command->second);
    object.comm = command->second;
  }
}

}  // namespace

Dump dump_live(const std::string& kind, const std::string& device, std::optional<uint32_t> id) {
  const auto devices = device.empty() ? nldev::devices() : std::vector{nldev::device(device)};
  if (devices.empty()) throw Error("there is no RDMA device; --from reads a saved dump");

  // The core cannot look up QP0 and QP1 by their numbers.
  if (kind == "qp" && id <= 1) id.reset();
  Strings silent;
  std::vector<RawObject> objects;
  for (const nldev::Device& each : devices) {
    const nldev::Reply reply = nldev::objects(each, kind_named(kind), true, id);
    if (reply.error == EPERM) throw Error("raw dumps need CAP_NET_ADMIN; run this as root");
    if (reply.error == EINVAL || reply.error == EOPNOTSUPP) {
      silent.push_back(each.name);
    } else if (reply.error != 0 && reply.error != ENOENT) {
      throw std::system_error(reply.error, std::generic_category(), "cannot dump " + each.name);
    }
    const size_t first = objects.size();
    for (const nldev::Attributes& entry : reply.entries) {
      if (entry.contains(RDMA_NLDEV_ATTR_RES_RAW))
        objects.push_back({each.name, entry.at(RDMA_NLDEV_ATTR_RES_RAW), id});
    }
    if (reply.entries.empty()) continue;
    add_owners(std::span(objects).subspan(first), kind_named(kind),
               nldev::objects(each, kind_named(kind), false, id));
  }
  if (silent.size() == devices.size()) {
    throw Error("{} offers no raw {} dump; rxe and siw need our modules{}", join(silent, ", "),
                kind, kind == "srq" ? ", and Linux 6.7 or later" : "");
  }
  return {[=](const RawVisitor& visit) { std::ranges::for_each(objects, visit); }, silent};
}

}  // namespace rdmalab
