// SPDX-License-Identifier: GPL-2.0
// Trials on all cores, until one tells the two sides apart.
#pragma once

#include <condition_variable>

#include "experiment/scout.h"
#include "experiment/search_record.h"

namespace rdmalab {

// A trial by which one side has failed in a guest of its own, and the other has not.
struct Quarry {
  Side side;
  Idea idea;
  Titles own, shared;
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
    const std::atomic<bool>& is_interrupted;
  };

  Hunt(Ground ground, unsigned seed);

  // Goes on until all its time so far is `seconds`. Throws if no subject can run.
  std::optional<Quarry> run(double seconds);
  // After which a trial of it is killed.
  std::chrono::seconds limit_of(size_t subject) const;
  Replay replay_of(Side side, const Idea& idea, const std::string& title) const;
  void add_other_fault(const Idea& idea, const Titles& before, const Titles& after);
  // For a search that was too short to give "after" a turn.
  void cover_after() const;
  SearchRecord record() const;

 private:
  bool is_over() const;
  void work();
  Session session_for(Side side, size_t subject, bool hurried) const;
  Sighting try_in(Session& session, const Idea& idea) const;
  Sighting try_alone(Side side, const Idea& idea, bool hurried) const;
  void run_errand(Errand errand);
  void examine(Side side, Idea idea, Titles titles);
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
  Clock::time_point end_;
  size_t busy_ = 0;
  bool has_run_ = false;
  std::string obstacles_;  // why subjects did not run
};

}  // namespace rdmalab
