// SPDX-License-Identifier: GPL-2.0
// The trials that a search has yet to make, and which of them comes next.
#pragma once

#include <random>
#include <set>

#include "experiment/sides.h"

namespace rdmalab {

struct Idea {
  size_t subject = 0;
  Disturbances disturbances = {};  // none for the subject's survey
  double weight = 1;
  bool needs_new_guest = false;  // as it has not met them in a used one

  bool fails_a_call() const {
    return std::ranges::count(disturbances, &kFailure, &Disturbance::kind) > 0;
  }
  // A race does, and so does an altered field, which may lead to memory that is free only at times.
  bool leaves_room_for_chance() const {
    return disturbances.empty() || std::ranges::any_of(disturbances, [](const Disturbance& one) {
             const auto action = one.effect().step.action;
             return action == LAB_PAUSE || action == LAB_ALTER;
           });
  }
};

// The kinds take turns by their shares of the time. Within a kind the heaviest idea is first, and
// each one that is taken makes those like it lighter.
class Agenda {
 public:
  // Of each kind. The lightest make way.
  static constexpr size_t kMostIdeas = 10'000;

  Agenda(TimeShares shares, unsigned seed) : shares_(std::move(shares)), random_(seed) {}

  // Its kind is that of its last disturbance.
  void add(Idea idea);
  // For a new guest, or for one in which `subject` has run. For that, there is none if another
  // subject has a far better one.
  std::optional<Idea> take(std::optional<size_t> subject = {});
  // Subjects of one manner come to the change in the same way, so a trial in one stands for all.
  void note_manner(size_t subject, const std::string& manner) { manners_[subject] = manner; }
  // Its subject runs the function of its first disturbance only in a new guest.
  void note_once(const Idea& idea);
  // A new guest has not run that function, so the survey had come there by chance.
  void note_miss(const Idea& idea) { ++misses_[idea.subject]; }
  bool needs_new_guest(const Idea& idea) const;
  void spend(const Idea& idea, double seconds);
  // Those that are waiting, and have the same target, weigh so many times as much.
  void favour(const Idea& idea, double factor);
  // So do those with the same rival.
  void favour_rival(const Idea& idea, double factor);
  // As favour(), but other rivals keep their turn: work mostly waits for what its own rival took.
  void note_hang(const Idea& idea, double factor);
  size_t size() const;

 private:
  using Queue = std::multimap<double, Idea, std::greater<>>;  // by the score when last seen
  using Parts = std::vector<std::string Disturbance::*>;

  std::array<size_t, 4> likenesses_of(const Idea& idea) const;
  double wear_of_rival(const Idea& idea) const;
  double score_of(const Idea& idea) const;
  double best_of(Queue& queue) const;
  void favour(const Idea& idea, const Parts& alike, double factor);

  static constexpr double kLeastHeadStart = 3;

  TimeShares shares_, spent_;
  // The seconds that every kind counts as having had. Slow trials would else give each a turn.
  double head_start_ = kLeastHeadStart;
  std::mt19937 random_;
  std::map<size_t, unsigned> misses_;  // by subjects
  std::map<size_t, std::string> manners_;
  std::map<std::string, unsigned> rivals_taken_;
  std::set<std::pair<size_t, std::string>> once_;
  std::map<const DisturbanceKind*, Queue> queues_;
  // By hashes, so that they do not grow. A clash only makes an idea wait longer.
  std::vector<unsigned> taken_ = std::vector<unsigned>(1 << 18);
};

}  // namespace rdmalab
