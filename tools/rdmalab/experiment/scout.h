// SPDX-License-Identifier: GPL-2.0
// What a search learns from its trials, and so what it is to try next.
#pragma once

#include <deque>

#include "experiment/agenda.h"
#include "experiment/sighting.h"

namespace rdmalab {

// An index of the arrays below.
enum Side : uint8_t { kBefore, kAfter };

// Trials in one guest. With more, it would take long to find the one that has leaked.
inline constexpr size_t kMostInGuest = 24;

// What one new guest is to do.
struct Errand {
  Side side;
  std::deque<Idea> ideas;   // of one subject
  bool takes_more = false;  // from the agenda
  // Those that one of them has drawn, if they are run again. An empty one matches none.
  Titles wanted = {};
  unsigned tries = 1;
  // Its one idea seemed to hang. A hurried guest of the other side may tell whether that is news.
  enum Doubt : uint8_t { kNone, kUnscreened, kOfBothSides } doubt = kNone;
  bool is_second_chance = false;  // so even a settled title is news
  size_t subject = ideas.at(0).subject;
};

// It boots nothing, and only one thread may use it at a time.
class Scout {
 public:
  // `fabrics` has that of each subject, and `modules` the changed ones.
  Scout(std::array<SideCode, 2> code, Strings fabrics, Strings modules, unsigned seed,
        const Strings& message = {});

  // None if there is nothing to do until others have ended.
  std::optional<Errand> next_errand();
  std::optional<Idea> next_idea(Errand& errand);
  const std::vector<lab_plan::lab_focus>& focus() const { return focus_; }

  // After each trial. `is_first` is whether its guest was new.
  void learn(const Errand& errand, const Idea& idea, const Sighting& seen, bool is_first);
  // `cost` is the time for which it has kept a core busy.
  void spend(const Errand& errand, const Idea& idea, double seconds, double cost);
  // One of `done`, which have shared a guest, has drawn `titles`. Returns whether it is known
  // which, and whether the other side is now to be asked. Otherwise it sets the errands that will
  // tell.
  bool blame(const Errand& errand, const std::vector<Idea>& done, const Titles& titles,
             bool blames_last);
  // The other side seems to hang too, so its examination comes last.
  void postpone(Errand errand);
  // The ideas that its guest did not live to try.
  void put_back(const Errand& errand);
  // Those are not news any more, or again.
  void settle(const Idea& idea, const Titles& titles);
  void reopen(const Titles& titles);
  // It draws them only at times. Another value or packet may lead a wild access to where it shows.
  void seek_steadier(const Idea& idea, const Titles& titles);

  // The sides have failed in different ways. Another subject may keep clear of their common bug.
  void try_elsewhere(const Idea& idea);

  // Whether its survey has entered a changed function.
  bool reaches_change(size_t subject) const { return subjects_.at(subject).reaches_change; }
  size_t best_subject() const;
  // Of an undisturbed run.
  double seconds_of(size_t subject) const { return subjects_.at(subject).seconds; }
  // The disturbances by which changed lines have run that no workload reaches alone
  const std::vector<Idea>& leads() const { return leads_; }
  size_t lines_run(Side side) const { return lit_.at(side).size(); }

 private:
  struct Known {
    std::string fabric;
    double seconds = 0, weight = 0;
    double reach = 0;  // how much of the change it runs, up to 1
    bool meets_hooks = false, reaches_change = false;
    Trace plain = {};
    std::set<uint32_t> retried = {};  // keys at whose first passage it need not be tried again
  };

  Survey survey_of(size_t subject, const Trace& trace, const std::vector<Spot>& spots) const;
  bool lights_new_lines(Side side, const Trace& trace);
  void propose_from(size_t subject, const DisturbanceKind& kind, const Trace& trace,
                    const std::vector<Spot>& spots);
  void learn_from_survey(size_t subject, const Sighting& seen);
  void learn_from_miss(const Idea& idea, const Sighting& seen, bool is_first);
  void walk(size_t subject, Disturbance one);
  void follow_lead(Side side, const Idea& idea, const Trace& trace);
  bool is_news(const Errand& errand, const Titles& titles);
  void doubt(Side side, const Idea& idea, const Titles& titles);
  void try_later(Idea idea);
  void defer_unlikely_leaks(Side side, std::deque<Idea>& ideas);
  size_t next_to_survey();
  Errand errand_after();

  const std::array<SideCode, 2> code_;
  const std::vector<Spot> spots_ = spots_of(code_[kBefore], code_[kAfter]);
  // The numbers that the added lines convert or compare, such as a length that they check
  const std::vector<Spot> added_reads_ = reads_in_change(code_[kAfter]);
  const Strings modules_;
  const std::vector<lab_plan::lab_focus> focus_ = focus_of(code_[kBefore], spots_);
  const Strings changed_text_;
  std::vector<Known> subjects_;
  Agenda agenda_;
  std::deque<Errand> urgent_, doubts_;
  std::deque<Idea> for_after_;  // that "before" has survived
  std::set<size_t> unsurveyed_;
  size_t urgent_surveys_ = 0;
  double survey_seconds_ = 0, doubt_seconds_ = 0;
  std::array<double, 2> seconds_{};
  std::array<std::set<size_t>, 2> lit_;         // counters of changed lines
  std::map<std::string, unsigned> seen_again_;  // by the titles that are settled
  std::vector<Idea> leads_;
  std::set<std::pair<size_t, std::string>> varied_;  // trials of seek_steadier(), by subject
};

}  // namespace rdmalab
