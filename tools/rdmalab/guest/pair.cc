// SPDX-License-Identifier: GPL-2.0
#include "guest/pair.h"

#include <fcntl.h>

#include <future>

#include "util/error.h"

namespace rdmalab {
namespace {

constexpr std::chrono::seconds kGrace{10};
constexpr int kNobody = -1;

}  // namespace

Cable::Cable(const fs::path& capture) {
  ends_[1] = connect_pair(ends_[0]);
  if (!capture.empty()) capture_ = open_file(capture, O_WRONLY | O_CREAT);
}

Plug Cable::end(unsigned rank) const {
  // One end sees both directions.
  return {rank, ends_.at(rank).get(), rank == 0 ? capture_.get() : -1};
}

Outcome run_in_both(const std::array<Guest*, 2>& guests, const std::array<Job, 2>& jobs,
                    std::chrono::seconds limit) {
  std::atomic<int> first_to_fail = kNobody;
  const auto run = [&](unsigned rank) {
    const auto give_up = [&] {
      int nobody = kNobody;
      if (first_to_fail.compare_exchange_strong(nobody, static_cast<int>(rank)))
        guests.at(1 - rank)->abandon_after(kGrace);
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
    guests.at(rank)->abandon_after({});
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
