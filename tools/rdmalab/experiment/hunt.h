// SPDX-License-Identifier: GPL-2.0
// Trials on all cores, until one tells the two sides apart.
#pragma once

#include <condition_variable>

#include "base/idleness.h"
#include "experiment/scout.h"
#include "experiment/search_record.h"

namespace rdmalab {

struct Quarry {
  Side side;
  Idea idea;
  Contrast contrast;
};

class Hunt {
 public:
  struct Ground {
    Lab& lab;
    std::array<Leg, 2> legs;
    std::vector<TrialSubject> subjects;
    std::chrono::seconds timeout;  // of a subject's survey
    // The options of "rdmalab run" that give each side
    std::array<Strings, 2> options;
    Strings message;  // the lines of the patches' subjects and descriptions
    const std::atomic<bool>& is_interrupted;
  };

  Hunt(Ground ground, unsigned seed);

  // Goes on until all its time so far is `seconds`. Throws if no subject can run.
  std::optional<Quarry> run(double seconds);
  // After which its trial is killed.
  std::chrono::seconds limit_of(const Idea& idea, bool hurried = false) const;
  Replay replay_of(Side side, const Idea& idea, const std::string& title) const;
  void add_other_fault(const Idea& idea, const Titles& before, const Titles& after);
  // One side has failed so, and yet it is no proof. Another trial may draw that more surely.
  void add_unproven(Side side, const Idea& idea, const Titles& titles);
  SearchRecord record() const;

 private:
  bool is_over() const;
  void work();
  Session session_for(Side side, size_t subject, bool hurried, const Titles& sought = {}) const;
  Sighting try_in(Session& session, const Idea& idea) const;
  // kmemleak scans the guest only if one of `sought` is a leak.
  Sighting try_alone(Side side, const Idea& idea, bool hurried, const Titles& sought = {},
                     const std::atomic<bool>* is_called_off = nullptr) const;
  void run_errand(Errand errand);
  // Gives its full time to what a hurried guest has suggested to be a hang.
  void settle_doubt(const Errand& errand);
  // `seen` is from a guest of its own.
  void examine(Side side, Idea idea, Sighting seen, bool may_wait = true);
  void examine_plain_after(size_t subject);
  bool is_drawn_again(const Idea& idea, const Titles& titles) const;
  // Leaves it for the end of the search, if "before" draws it only at times.
  bool puts_off(const Idea& idea, const Sighting& seen);
  bool is_rare_fault(const Titles& titles) const;
  Titles drawn_nearby(Side side, const Idea& idea, const Titles& sought) const;
  Idea shrunk(Side side, Idea idea, const Titles& titles) const;
  std::string progress_text() const;

  const Ground ground_;
  const std::array<ModuleSet, 2> sets_;
  const size_t workers_;

  mutable std::recursive_mutex mutex_;
  std::condition_variable_any changed_;
  Scout scout_;
  SearchRecord record_;
  std::deque<Quarry> quarries_;
  std::deque<std::pair<Idea, Sighting>> rare_;
  Clock::time_point end_;
  size_t busy_ = 0;
  Idleness idleness_;
  mutable std::atomic<size_t> starting_ = 0;  // guests
  std::atomic<bool> is_called_off_ = false;   // all but the examination of a fault
  bool has_run_ = false;
  std::set<size_t> run_after_;  // the subjects that "after" has run undisturbed
  std::string obstacles_;       // why subjects did not run
};

}  // namespace rdmalab
