// SPDX-License-Identifier: GPL-2.0
// A careless program. qemu/careless makes one of any that libc serves.

#include "base/error.h"
#include "disturbance/edit.h"
#include "disturbance/operands.h"

namespace rdmalab {
namespace {

const SampleNames& request_names() {
  static const SampleNames kNames = [] {
    SampleNames names = {{LAB_REQUEST_UMAD, "umad-write"},
                         {LAB_REQUEST_RDS, "rds-send"},
                         {LAB_REQUEST_SYSFS, "sysfs-write"}};
    add_names(names, LAB_REQUEST_VERB, "",
              "get-context query-device query-port alloc-pd dealloc-pd create-ah modify-ah "
              "query-ah destroy-ah reg-mr - rereg-mr - dereg-mr alloc-mw bind-mw dealloc-mw "
              "create-comp-channel create-cq resize-cq destroy-cq poll-cq - req-notify-cq "
              "create-qp query-qp modify-qp destroy-qp post-send post-recv attach-mcast "
              "detach-mcast create-srq modify-srq query-srq destroy-srq post-srq-recv");
    // By their objects
    uint32_t first = LAB_REQUEST_METHOD;
    for (const std::string& object : words("device pd comp-channel cq qp srq ah mr mw")) {
      add_names(names, first, object + "-method-", "0 1 2 3 4 5 6");
      first += 0x100;
    }
    add_names(names, LAB_REQUEST_UCMA, "ucma-",
              "create-id destroy-id bind-ip resolve-ip resolve-route query-route connect listen "
              "accept reject disconnect init-qp-attr get-event get-option set-option notify "
              "join-ip-mcast leave-mcast migrate-id query bind resolve-addr join-mcast");
    add_names(names, LAB_REQUEST_UMAD + 1, "umad-", "register unregister enable-pkey register2");
    add_names(names, LAB_REQUEST_NETLINK + (5U << 10) + 1, "netlink-",
              "get set newlink dellink port-get sys-get sys-set - res-get res-qp res-cm-id res-cq "
              "res-mr res-pd get-chardev stat-set stat-get stat-del");
    add_names(names, LAB_REQUEST_RDS + 1, "rds-",
              "rdma-args rdma-dest rdma-map - - - - - - - - zcopy");
    return names;
  }();
  return kNames;
}

bool is_of(uint32_t family, uint32_t request) {
  return (request & LAB_KEY_NUMBER & ~LAB_REQUEST_COMMAND) == family;
}

// The others have their sizes in fields, which can be altered.
bool can_be_cut(uint32_t request) {
  return is_of(LAB_REQUEST_UCMA, request) || is_of(LAB_REQUEST_NETLINK, request) ||
         is_of(LAB_REQUEST_SYSFS, request) || (request & LAB_KEY_NUMBER) == LAB_REQUEST_UMAD;
}

Effect careless_effect(const Disturbance& one) {
  Effect effect = edit_effect(one, LAB_KEY_REQUEST, request_names(), "request");
  if (effect.step.action == LAB_CUT && !can_be_cut(effect.step.key))
    throw Error("only a request to ucma, netlink or sysfs, or a umad-write, can be cut");
  if (effect.step.action == LAB_DELAY && is_of(LAB_REQUEST_RDS, effect.step.key))
    throw Error("a request to RDS cannot be delayed");
  return effect;
}

void propose_requests(const Survey& survey, const Propose& propose) {
  const auto propose_edit = [&](const Trace::Sample& request, const std::string& action,
                                double weight) {
    propose({&kCarelessProgram, name_in(request_names(), request.number), request.nth, action},
            weight);
  };
  propose_operands(survey, false, propose_edit);
  propose_sizes(survey, [&](const Trace::Sample& request, const std::string& cut, double weight) {
    if (can_be_cut(request.number)) propose_edit(request, cut, weight);
  });
  std::map<std::tuple<uint32_t, uint32_t, double>, unsigned> alike;
  for (const Trace::Sample& request : survey.trace.samples) {
    if (request.is_packet || (request.closeness == 0 && request.nth > 2)) continue;
    const double weight = std::max(request.closeness, 0.04) /
                          ++alike[{request.number, request.size, request.closeness}];
    const auto offer = [&](const std::string& action, double share) {
      propose_edit(request, action, weight * share);
    };
    for (const char* action : {"drop", "repeat"}) offer(action, 0.6);
    if (!is_of(LAB_REQUEST_RDS, request.number)) offer("delay", 0.6);
    for (size_t at = 0; at + 4 <= request.bytes.size(); at += 4) {
      double share = 1 - static_cast<double>(at) / (2 * LAB_SAMPLE_BYTES);
      // Text is mostly read from its start.
      if (is_of(LAB_REQUEST_SYSFS, request.number)) share = 2 / (1 + static_cast<double>(at));
      if (can_be_cut(request.number) && at > 0) offer(fmt::format("cut={}", at), 0.6 * share);
      // A small number is mostly a length, a count or a kind, and a zero is mostly padding.
      const bool is_small = request.bytes.substr(at + 1, 3) == std::string(3, '\0');
      const bool is_zero = is_small && request.bytes[at] == 0;
      share *= is_zero ? 0.4 : 0.7;
      for (const std::string& action : boundaries_of(request.bytes, {at, 4, false})) {
        offer(action, share);
        share *= is_small && !is_zero ? 0.92 : 0.6;
      }
    }
  }
}

}  // namespace

const DisturbanceKind kCarelessProgram = {
    "misuse",
    "REQUEST:N:EDIT",
    "Drop, repeat, delay, cut or alter the Nth such request",
    "EINVAL|user|udata|cmd|attr|len(gth)?\\b|count\\b|overflow|max_|if \\(!",
    "user.?space|user.(suppl|contr|prov)|unprivileged|local user|sysfs|syscall|ioctl",
    careless_effect,
    propose_requests};

}  // namespace rdmalab
