// SPDX-License-Identifier: GPL-2.0
// A removal: something goes away at a moment.

#include "base/error.h"
#include "base/pattern.h"
#include "disturbance/moment.h"

namespace rdmalab {
namespace {

const std::string kAdapters = " >/sys/kernel/debug/rdmasim_ib/";

const std::vector<Rival> kRemovals = {
    {"process", "the process is killed", 1, "sock|\\bfile|uobj|ucontext", "kill_work; sleep 0.2"},
    {"device", "the device is removed", 0.9, "client|ib_dev|disconnect",
     "for name in $(ls /sys/class/infiniband); do rdma link del $name & done; wait",
     "printf 'hca0\\nhca1\\n'" + kAdapters + "unplug"},
    {"target", "the targets are removed from configfs", 0.6,
     "listen|accept|pending|portal|configfs",
     "for type in l d; do find /sys/kernel/config -type $type -delete; done"},
    {"peer", "the peer falls silent", 0.5, "pending|accept|time_?out|timer", ""},
    {"fatal", "the adapter reports a fatal error", 0.7, "fatal", "",
     "printf 'hca%s device-fatal\\n' 0 1" + kAdapters + "event"},
    {"interface", "the interfaces are removed", 0.4, "net_?dev|\\bndev|\\bdev_(get|hold|put)",
     "ls -t /sys/class/net | sed 's/^/link del /' | ip -force -batch -", "rmmod ib_ipoib"},
    {"address", "the address is removed", 0.3, "gid|ifa_", "ip address flush dev lab0",
     "ip address flush dev ib0"},
    {"link", "the link flaps", 0.3, "event_h|carrier|port_(active|err)",
     "ip link set lab0 down; ip link set lab0 up",
     "echo hca0" + kAdapters + "link-down; echo hca0" + kAdapters + "link-up"},
    {"module=NAME", "the module NAME is unloaded", 0.3, "module|barrier",
     "rmmod $(ls /sys/module/NAME/holders) NAME"}};

bool is_only_for_infiniband(const Rival& rival) {
  return rival.on_ethernet.empty() && !rival.on_infiniband.empty();
}

Effect removal_effect(const Disturbance& one) {
  static const Pattern kModule("^module=([a-z0-9_]+)$");
  const Strings module = kModule.find(one.action);
  const Rival rival = find_rival(kRemovals, module.empty() ? one.action : "module=NAME");
  const auto named = [&](const std::string& text) {
    return module.empty() ? text : replace_all(text, "NAME", module[1]);
  };
  Effect effect = pause_at(one, named(script_of(rival)));
  if (effect.rival.empty() && holds_work(one)) throw Error("work cannot wait for that");
  if (effect.rival.empty()) effect.step.action = LAB_SILENCE;
  effect.sentence = fmt::format("when {}, {}", moment_of(one), named(rival.sentence));
  effect.marks_guest = true;
  effect.needs_infiniband = is_only_for_infiniband(rival);
  return effect;
}

void propose_removals(const Survey& survey, const Propose& propose) {
  for (const Rival& rival : kRemovals) {
    if (is_only_for_infiniband(rival) && !survey.is_on_infiniband) continue;
    if (rival.name == "target" && survey.trace.count(LAB_KEY_REQUEST | LAB_REQUEST_SYSFS) == 0)
      continue;
    for (const std::string& module : contains(rival.name, "NAME") ? survey.modules : Strings{""})
      propose_moments(survey, kRemoval, replace_all(rival.name, "NAME", module),
                      weight_of(rival, survey), propose, !rival.on_infiniband.empty());
  }
}

}  // namespace

const DisturbanceKind kRemoval = {
    "remove",
    "FUNCTION:CALL:N:WHAT",
    "The Nth time there, take away the device, the peer or the like",
    "cancel_|flush_|barrier|unregister|remove|wait_|complete\\(|shutdown|disconnect|module_|hold|"
    "rcu_|refcount_|_put\\(",
    "\\brac(e|y|ing)|unload|rmmod|removal|tear(s|ing)? ?down|shut ?down",
    removal_effect,
    propose_removals};

}  // namespace rdmalab
