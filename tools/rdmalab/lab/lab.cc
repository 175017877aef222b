// SPDX-License-Identifier: GPL-2.0
#include "lab/lab.h"

#include "vm/root.h"

namespace rdmalab {
namespace {

std::vector<Build> builds_of(const std::vector<Leg>& legs) {
  std::vector<Build> builds;
  for (const Leg& leg : legs) {
    builds.push_back(leg.build);
    if (leg.peer) builds.push_back(leg.build_of_peer());
  }
  return builds;
}

Strings with_those_of_guests(Strings packages, const std::vector<Leg>& legs) {
  for (const Leg& leg : legs) {
    append(packages, check_root(leg.root, leg.arch()));
    packages.push_back("guest:" + leg.arch().debian);
    if (leg.arch().is_foreign()) packages.push_back("cross-programs:" + leg.arch().debian);
  }
  return packages;
}

}  // namespace

Lab::Lab(const std::vector<Leg>& legs, const Strings& packages)
    : Builder(builds_of(legs), with_those_of_guests(packages, legs)) {}

Guests Lab::start(const Leg& leg, const ModuleSet& set, std::chrono::seconds limit) {
  std::vector<std::pair<Leg, ModuleSet>> ranks = {{leg, set}};
  Fd near, far;
  if (leg.peer) {
    far = connect_pair(near);
    ranks.emplace_back(leg, module_set(leg.build_of_peer()));
    ranks[1].first.build = leg.build_of_peer();
    // One end sees both directions.
    ranks[0].first.machine.link = {0, near.get(), leg.peer->capture};
    ranks[1].first.machine.link = {1, far.get()};
  }
  Guests guests;
  for (auto& rank : ranks) {
    rank.first.machine.counts = counts_for(leg, rank.second);
    if (leg.peer) rank.first.machine.log.prefix += fmt::format("rank {}: ", guests.size());
    try {
      guests.push_back(std::make_unique<Guest>(cache(), rank.first, rank.second, limit));
    } catch (const GuestFailure& failure) {
      throw GuestFailure(of_rank(leg, guests.size(), failure.outcome));
    }
  }
  return guests;
}

std::shared_ptr<Counts> Lab::counts_for(const Leg& leg, const ModuleSet& set) {
  if (!set.counted) return {};
  const std::scoped_lock guard(mutex_);
  const auto [known, is_new] =
      counted_.try_emplace(leg.build.kernel.identity() + leg.label, Counted{set, {}});
  if (is_new) known->second.counts = std::make_shared<Counts>(set.counted->counters);
  return known->second.set.folder == set.folder ? known->second.counts : nullptr;
}

std::optional<Coverage> Lab::coverage(const Leg& leg) {
  const std::scoped_lock guard(mutex_);
  const auto found = counted_.find(leg.build.kernel.identity() + leg.label);
  if (found == counted_.end()) return {};
  const auto& [set, counts] = found->second;
  Coverage coverage{set.kernel.name, *set.counted, counts->sums(), set.counted_source()};
  for (const std::string& cause : counts->losses())
    coverage.plan.uncounted.push_back("what ran in a guest whose counters are lost: " + cause);
  return coverage;
}

Outcome of_rank(const Leg& leg, size_t rank, Outcome outcome) {
  if (leg.peer && !outcome.fault.empty())
    outcome.fault.insert(0, fmt::format("In the guest of rank {}:\n", rank));
  return outcome;
}

}  // namespace rdmalab
