// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include <future>

#include "lab/lab.h"

namespace rdmalab {
namespace {

constexpr std::chrono::seconds kGrace{10};
constexpr int kNobody = -1;

}  // namespace

Outcome run_in_pair(Lab& lab, std::vector<Leg> legs, const std::array<Job, 2>& jobs,
                    std::chrono::seconds limit, const fs::path& capture) {
  Fd near;
  const Fd far = connect_pair(near);
  // One end sees both directions.
  const Fd frames = capture.empty() ? Fd() : open_file(capture, O_WRONLY | O_CREAT);
  legs.at(0).machine.link = {0, near.get(), frames.get()};
  legs.at(1).machine.link = {1, far.get()};
  const std::array built = {lab.build(legs[0]), lab.build(legs[1])};
  const std::array guests = {lab.start(legs[0], built[0], limit),
                             lab.start(legs[1], built[1], limit)};

  std::atomic<int> first_to_fail = kNobody;
  const auto run = [&](unsigned rank) {
    const auto give_up = [&] {
      int nobody = kNobody;
      if (first_to_fail.compare_exchange_strong(nobody, static_cast<int>(rank)))
        guests.at(1 - rank)->channel().abandon_after(kGrace);
    };
    try {
      Guest& guest = *guests.at(rank);
      Outcome outcome = guest.watch(limit, [&] { return guest.run(jobs.at(rank)); });
      if (exit_status(outcome) != 0) give_up();
      return outcome;
    } catch (...) {
      give_up();
      throw;
    }
  };
  auto second = std::async(std::launch::async, run, 1);
  std::array outcomes = {run(0), second.get()};

  for (unsigned rank = 0; rank < 2; ++rank) {
    Outcome& outcome = outcomes.at(rank);
    guests.at(rank)->channel().abandon_after({});
    // Its kernel went on serving the other guest after its own command had ended.
    if (outcome.guest_usable()) outcome = guests.at(rank)->conclude(outcome);
    if (outcome.fault.empty()) continue;
    outcome.fault.insert(0, fmt::format("In the guest of rank {}:\n", rank));
    return outcome;
  }
  if (first_to_fail != kNobody) return outcomes.at(static_cast<size_t>(first_to_fail));
  return outcomes[0].guest_usable() ? outcomes[1] : outcomes[0];
}

}  // namespace rdmalab
