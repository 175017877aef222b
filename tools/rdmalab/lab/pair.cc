// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include <future>

#include "lab/lab.h"

namespace rdmalab {
namespace {

constexpr std::chrono::seconds kGrace{10};
constexpr int kNobody = -1;

Outcome of_rank(unsigned rank, Outcome outcome) {
  if (!outcome.fault.empty())
    outcome.fault.insert(0, fmt::format("In the guest of rank {}:\n", rank));
  return outcome;
}

}  // namespace

Outcome run_in_pair(Lab& lab, std::vector<Leg> legs, const std::array<Job, 2>& jobs,
                    std::chrono::seconds limit, const fs::path& capture) {
  Fd near;
  const Fd far = connect_pair(near);
  // One end sees both directions.
  const Fd frames = capture.empty() ? Fd() : open_file(capture, O_WRONLY | O_CREAT);
  legs.at(0).machine.link = {0, near.get(), frames.get()};
  legs.at(1).machine.link = {1, far.get()};
  const std::array sets = {lab.build(legs[0]), lab.build(legs[1])};
  std::array<std::unique_ptr<Guest>, 2> guests;
  for (unsigned rank = 0; rank < 2; ++rank) {
    legs[rank].machine.log.prefix = fmt::format("rank {}: ", rank);
    Outcome start = of_rank(
        rank, attempt([&] { guests.at(rank) = lab.start(legs[rank], sets.at(rank), limit); }));
    if (!start.clean()) return rank == 0 ? start : start += of_rank(0, guests[0]->conclude({}));
  }

  std::atomic<int> first_to_fail = kNobody;
  const auto run = [&](unsigned rank) {
    Guest& guest = *guests.at(rank);
    Outcome outcome = guest.watch(limit, [&] { return guest.run(jobs.at(rank)); });
    if (int nobody = kNobody; exit_status(outcome) != 0 &&
                              first_to_fail.compare_exchange_strong(nobody, static_cast<int>(rank)))
      guests.at(1 - rank)->channel().abandon_after(kGrace);
    return outcome;
  };
  auto second = std::async(std::launch::async, run, 1);
  std::array outcomes = {run(0), second.get()};

  // Each kernel went on serving the other guest after its own command had ended.
  for (unsigned rank = 0; rank < 2; ++rank)
    outcomes.at(rank) = of_rank(rank, guests.at(rank)->conclude(outcomes.at(rank)));
  if (first_to_fail == kNobody) return outcomes[0] += outcomes[1];
  // That the other was cut short, or failed too, only follows from the first failure.
  const Outcome& other = outcomes.at(static_cast<size_t>(1 - first_to_fail));
  Outcome& first = outcomes.at(static_cast<size_t>(first_to_fail));
  return first += {.fault = other.fault, .error = other.error};
}

}  // namespace rdmalab
