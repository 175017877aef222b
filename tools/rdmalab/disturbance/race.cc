// SPDX-License-Identifier: GPL-2.0
// A race: a task pauses while something else goes on.

#include "base/error.h"
#include "disturbance/moment.h"

namespace rdmalab {
namespace {

const std::vector<Rival> kRacers = {
    {"alone", "the rest of the work goes on", 1, "", ""},
    {"copy", "a second copy of the work runs", 0.5, "", "\"$@\""},
    {"listing", "all RDMA objects are listed", 0.5, "restrack|nldev|[>.]res\\b",
     "for form in -details -raw; do printf 'resource show %s\\n' qp cq srq mr cm_id pd | "
     "rdma $form -force -batch -; done"},
    {"events", "the ports report changes", 0.5,
     "event_h|(ib|cm|port|dispatch)_event\\b|mcast|multicast|pkey|gid",
     "printf 'address %s 198.18.0.1/32 dev lab0\\n' add del | ip -batch -; "
     // siw has no GID for an IP address.
     "[ ! -d /sys/module/siw ] || ip link set lab0 address $(cat /sys/class/net/lab0/address); "
     "sleep 0.1",
     "for event in gid-change client-reregister pkey-change; do printf \"hca%s $event\\n\" 0 1 "
     ">/sys/kernel/debug/rdmasim_ib/event; done; sleep 0.1"},
    {"teardown", "the work is killed and its devices are removed", 0.6, "",
     "kill_work; ls /sys/class/infiniband | sed 's/^/link del /' | rdma -force -batch -",
     "kill_work; printf 'hca0\\nhca1\\n' >/sys/kernel/debug/rdmasim_ib/unplug"}};

Effect race_effect(const Disturbance& one) {
  const Rival rival = find_rival(kRacers, one.action);
  Effect effect = pause_at(one, script_of(rival));
  effect.sentence = fmt::format("when {}, it {} while {}", moment_of(one),
                                holds_work(one) ? "stays there" : "pauses", rival.sentence);
  // Two copies may share a file.
  effect.excuses_data = rival.name == "copy";
  effect.marks_guest = rival.name == "copy" || rival.name == "teardown";
  return effect;
}

void propose_races(const Survey& survey, const Propose& propose) {
  for (const Rival& rival : kRacers) {
    propose_moments(survey, kRace, rival.name, weight_of(rival, survey),
                    [&](const Disturbance& one, double weight) {
                      // When the program itself pauses, little else of its work goes on.
                      const bool is_idle =
                          rival.name == "alone" && !holds_work(one) &&
                          survey.trace.count(LAB_KEY_BACKGROUND | number_of_place(one.target)) == 0;
                      propose(one, is_idle ? weight / 3 : weight);
                    });
  }
}

}  // namespace

const DisturbanceKind kRace = {
    "pause",
    "FUNCTION:CALL:N:RIVAL",
    "Pause the Nth time there, for alone, copy, listing, events or teardown",
    "lock|rcu|atomic|_bit\\(|_ONCE|smp_|sem\\b|ref(count)?_|kref|queue|list_|_del\\b|_del\\(|work|"
    "event|notifier",
    "\\brac(e|y|ing)|concurren|deadlock|parallel",
    race_effect,
    propose_races};

}  // namespace rdmalab
