// SPDX-License-Identifier: GPL-2.0
#include "experiment/scout.h"

#include <bit>
#include <cmath>

#include "disturbance/moment.h"

namespace rdmalab {
namespace {

// Of the time. "After" shows which trials meet the fix's own condition, and what the fix breaks.
constexpr double kShareOfAfter = 0.1, kShareOfSurveys = 0.15, kShareOfDoubts = 0.6;
// Seconds
constexpr double kHeadStart = 12, kLengthOfDoubt = 15, kLengthOfSharedDoubt = 200;
constexpr size_t kMostForAfter = 1000, kMostDoubts = 100, kMostInLead = 2;
// Of "after". Further ones mostly show the same fields.
constexpr size_t kMostUrgentSurveys = 3;
// A fabric on which so many subjects ran nothing of the hooked files comes last.
constexpr long kSurveysOfIdleFabric = 2;

Strings changed_text_of(const std::array<SideCode, 2>& code) {
  Strings text = code[kBefore].changed_text;
  append(text, code[kAfter].changed_text);
  return text;
}

// Of the changed lines.
double share_run(const CoveragePlan& plan, const Trace& trace) {
  double ran = 0, all = 0;
  for (const CountedFunction& function : plan.functions) {
    for (const auto& [line, counter] : function.changed) {
      ran += counter < trace.lines.size() && trace.lines[counter] > 0 ? 1 : 0;
      ++all;
    }
  }
  return all > 0 ? ran / all : 0;
}

// Work that has lost a packet or a request may rightly wait for it.
bool excuses_hang(const Idea& idea) {
  return std::ranges::any_of(idea.disturbances, [](const Disturbance& one) {
    const Effect effect = one.effect();
    return effect.excuses_data || effect.marks_guest;
  });
}

}  // namespace

Scout::Scout(std::array<SideCode, 2> code, Strings fabrics, Strings modules, unsigned seed,
             const Strings& message)
    : code_(std::move(code)),
      modules_(std::move(modules)),
      changed_text_(changed_text_of(code_)),
      agenda_(shares_for(changed_text_,
                         each(code_[kBefore].plan.changed_functions(), &CountedFunction::name),
                         message),
              seed) {
  for (std::string& fabric : fabrics) {
    unsurveyed_.insert(subjects_.size());
    subjects_.push_back({std::move(fabric)});
  }
}

size_t Scout::best_subject() const {
  return static_cast<size_t>(std::ranges::max_element(subjects_, {}, &Known::reach) -
                             subjects_.begin());
}

Errand Scout::errand_after() {
  std::deque<Idea> ideas;
  const size_t subject = for_after_.front().subject;
  for (auto idea = for_after_.begin(); idea != for_after_.end() && ideas.size() < kMostInGuest;) {
    const bool fits =
        ideas.empty() || (idea->subject == subject && !agenda_.needs_new_guest(*idea));
    if (fits) ideas.push_back(*idea);
    idea = fits ? for_after_.erase(idea) : idea + 1;
  }
  return {kAfter, ideas};
}

size_t Scout::next_to_survey() {
  const auto has_hope = [&](size_t subject) {
    long idle = 0;
    for (const Known& known : subjects_) {
      if (known.fabric != subjects_[subject].fabric || known.weight == 0) continue;
      if (known.meets_hooks) return true;
      ++idle;
    }
    return idle < kSurveysOfIdleFabric;
  };
  auto next = std::ranges::find_if(unsurveyed_, has_hope);
  if (next == unsurveyed_.end()) next = unsurveyed_.begin();
  return unsurveyed_.extract(next).value();
}

std::optional<Errand> Scout::next_errand() {
  if (!urgent_.empty()) {
    Errand errand = std::move(urgent_.front());
    urgent_.pop_front();
    return errand;
  }
  const double all = survey_seconds_ + seconds_[kBefore] + seconds_[kAfter];
  if (!doubts_.empty() &&
      (agenda_.size() == 0 ||
       doubt_seconds_ +
               (doubts_.front().doubt == Errand::kOfBothSides ? kLengthOfSharedDoubt : 0) <=
           kShareOfDoubts * all)) {
    Errand errand = std::move(doubts_.front());
    doubts_.pop_front();
    doubt_seconds_ += kLengthOfDoubt;
    return errand;
  }
  // The less of the change they have run, the likelier it is that a better one is still to come.
  const double best = subjects_.at(best_subject()).reach;
  const double share = kShareOfSurveys + (1 - best) * (1 - 2 * kShareOfSurveys);
  if (!unsurveyed_.empty() &&
      (agenda_.size() == 0 || survey_seconds_ <= share * (all + kHeadStart)))
    return Errand{kBefore, {Idea{next_to_survey()}}};
  if (!for_after_.empty() &&
      (agenda_.size() == 0 || seconds_[kAfter] + 2 < kShareOfAfter * seconds_[kBefore]))
    return errand_after();
  if (const auto idea = agenda_.take()) return Errand{kBefore, {*idea}, true};
  return {};
}

std::optional<Idea> Scout::next_idea(Errand& errand) {
  if (errand.ideas.empty()) return errand.takes_more ? agenda_.take(errand.subject) : std::nullopt;
  Idea idea = std::move(errand.ideas.front());
  errand.ideas.pop_front();
  return idea;
}

bool Scout::lights_new_lines(Side side, const Trace& trace) {
  const size_t had = lit_.at(side).size();
  for (const CountedFunction& function : code_.at(side).plan.functions) {
    for (const auto& [line, counter] : function.changed) {
      if (counter < trace.lines.size() && trace.lines[counter] > 0) lit_.at(side).insert(counter);
    }
  }
  return lit_.at(side).size() > had;
}

Survey Scout::survey_of(size_t subject, const Trace& trace, const std::vector<Spot>& spots) const {
  return {trace,    spots,         find_fabric(subjects_.at(subject).fabric).is_infiniband,
          modules_, changed_text_, code_[kBefore].function_text};
}

void Scout::propose_from(size_t subject, const DisturbanceKind& kind, const Trace& trace,
                         const std::vector<Spot>& spots) {
  const Known& known = subjects_.at(subject);
  kind.propose(survey_of(subject, trace, spots), [&](const Disturbance& one, double weight) {
    agenda_.add({subject, {one}, weight * known.weight});
  });
}

void Scout::learn_from_survey(size_t subject, const Sighting& seen) {
  Known& known = subjects_.at(subject);
  known.seconds = seen.longest;
  for (const auto& trace : seen.traces) {
    double nearest = 0.02;
    std::string manner;
    for (const auto& [hook, nearness, emphasis, sharing] : spots_) {
      if (trace->count(LAB_KEY_PLACE | hook.number()) == 0) continue;
      known.meets_hooks = true;
      nearest = std::max({nearest, 0.15, sharing / 2});
      if (hook.call == kEntry && std::max(nearness, sharing) > kNear &&
          trace->count(LAB_KEY_BACKGROUND | hook.number()) > 0)
        manner += hook.function + " ";
    }
    agenda_.note_manner(subject, manner);
    for (const auto& [key, closeness] : focus_) {
      if (closeness >= kInChange && trace->count(key) > 0) known.reaches_change = true;
    }
    // What only a disturbance reaches is in a file that the work uses.
    const double share = share_run(code_[kBefore].plan, *trace);
    known.reach = known.reaches_change ? 0.3 + 0.7 * share : 0;
    known.weight = std::max(known.reach, nearest) / std::sqrt(std::max(known.seconds, 0.3));
    // Changed lines that do not run wait for a state, which only other code can leave behind.
    std::vector<Spot> spots = spots_;
    for (Spot& spot : spots) spot.sharing *= 2 - share;
    for (const DisturbanceKind* kind : disturbance_kinds())
      propose_from(subject, *kind, *trace, spots);
    known.plain.counts.insert(trace->counts.begin(), trace->counts.end());
  }
}

// A field that a fix refuses may do harm only in some of the packets or requests that have it.
void Scout::walk(size_t subject, Disturbance one) {
  const size_t count = subjects_.at(subject).plain.count(one.effect().step.key);
  std::deque<Idea> ideas;
  for (one.nth = 1; one.nth <= std::min(count, kMostInGuest); ++one.nth)
    ideas.push_back({subject, {one}});
  if (!ideas.empty()) urgent_.push_back({kBefore, ideas});
}

void Scout::follow_lead(Side side, const Idea& idea, const Trace& trace) {
  // It may light lines on both sides.
  if (std::ranges::count(leads_, idea.disturbances, &Idea::disturbances) > 0) return;
  leads_.push_back(idea);
  agenda_.favour(idea, 2);
  agenda_.favour_rival(idea, 2);
  // The bug of the change may have the title of one that both sides have.
  if (side == kBefore) urgent_.push_back({kAfter, {idea}, false, {""}});
  if (side == kAfter || !seen_again_.empty())
    urgent_.push_back({.side = kBefore, .ideas = {idea}, .wanted = {""}, .is_second_chance = true});
  if (idea.disturbances.size() >= kMostInLead) return;
  if (const Disturbance& one = idea.disturbances[0]; one.effect().step.action == LAB_ALTER) {
    for (const size_t subject : std::set{idea.subject, best_subject()}) walk(subject, one);
  }

  const Known& known = subjects_.at(idea.subject);
  Trace news{trace.counts};
  std::erase_if(news.counts,
                [&](const auto& one) { return known.plain.counts.contains(one.first); });
  for (const DisturbanceKind* kind : disturbance_kinds()) {
    kind->propose(survey_of(idea.subject, news, spots_),
                  [&](const Disturbance& one, double weight) {
                    Idea both{idea.subject, idea.disturbances, 0.8 * weight * known.weight};
                    both.disturbances.push_back(one);
                    if (conflict_among(both.disturbances).empty()) agenda_.add(both);
                  });
  }
}

void Scout::learn(const Errand& errand, const Idea& idea, const Sighting& seen, bool is_first) {
  const bool is_plain = idea.disturbances.empty();
  const bool is_new =
      errand.side == kBefore && (is_plain || errand.takes_more) && errand.wanted.empty();
  bool is_due_after = seen.is_met && for_after_.size() < kMostForAfter;
  if (is_plain && is_new) learn_from_survey(idea.subject, seen);
  const bool shows_reads = is_plain && !added_reads_.empty() && reaches_change(idea.subject);
  if (shows_reads && is_new && urgent_surveys_++ < kMostUrgentSurveys) {
    urgent_.push_back({kAfter, {idea}, false, {""}});
    is_due_after = false;
  }
  for (const auto& trace : seen.traces) {
    if (shows_reads && errand.side == kAfter) {
      propose_from(idea.subject, kBrokenPeer, *trace, added_reads_);
      propose_from(idea.subject, kCarelessProgram, *trace, added_reads_);
    }
    if (lights_new_lines(errand.side, *trace) && !is_plain && seen.is_met)
      follow_lead(errand.side, idea, *trace);
  }
  if (!is_new || !seen.titles.empty()) return;
  if (is_due_after && (!is_plain || reaches_change(idea.subject) || idea.subject == 0)) {
    // The lines that the plain work reaches must be known before any other counts as a lead.
    for_after_.insert(is_plain ? for_after_.begin() : for_after_.end(), idea);
  }
  if (!seen.is_met && !is_plain) learn_from_miss(idea, seen, is_first);
}

// What a guest does only once, such as to load a module, is not there to be disturbed again.
void Scout::learn_from_miss(const Idea& idea, const Sighting& seen, bool is_first) {
  const uint32_t entry =
      LAB_KEY_PLACE | number_of_place(idea.disturbances.at(0).function() + ":" + kEntry);
  const auto enters = [&](const auto& trace) { return trace->count(entry) > 0; };
  const bool lacks_function = seen.has_passed && enters(&subjects_.at(idea.subject).plain) &&
                              std::ranges::none_of(seen.traces, enters);
  if (lacks_function) is_first ? agenda_.note_miss(idea) : agenda_.note_once(idea);
  const double share = seen.has_passed && !lacks_function ? 0.5 : 1;
  if (!is_first) agenda_.add({idea.subject, idea.disturbances, idea.weight * share, true});
}

void Scout::spend(const Errand& errand, const Idea& idea, double seconds, double cost) {
  if (errand.doubt != Errand::kNone) {
    doubt_seconds_ += seconds - kLengthOfDoubt;
    return;
  }
  const bool is_survey = idea.disturbances.empty();
  (is_survey ? survey_seconds_ : seconds_.at(errand.side)) += seconds;
  // The rest has been a wait or an examination, for which its kind is not to starve.
  const double most = 3 * std::max(seconds_of(idea.subject), 1.0);
  if (errand.side == kBefore) agenda_.spend(idea, std::min(cost, most));
}

// Another bug may have the title of a settled one, so those are looked at ever more seldom.
bool Scout::is_news(const Errand& errand, const Titles& titles) {
  bool is_news = errand.is_second_chance;
  for (const std::string& title : titles) {
    const auto settled = seen_again_.find(title);
    if (settled == seen_again_.end() || errand.wanted.contains(title)) {
      is_news = true;
    } else if (errand.wanted.empty()) {
      is_news = std::has_single_bit(++settled->second) || is_news;
    }
  }
  return is_news;
}

void Scout::doubt(Side side, const Idea& idea, const Titles& titles) {
  const auto place = std::ranges::find_if(doubts_, [&](const Errand& one) {
    return one.doubt == Errand::kOfBothSides || (excuses_hang(one.ideas[0]) && !excuses_hang(idea));
  });
  doubts_.insert(place, {side, {idea}, false, titles, 1, Errand::kUnscreened});
  if (doubts_.size() > kMostDoubts) doubts_.pop_back();
}

// The hang of both sides may need a state that is gone when the work last comes to that place.
void Scout::try_later(Idea idea) {
  if (idea.disturbances.size() != 1) return;
  Disturbance& one = idea.disturbances[0];
  const lab_step step = one.effect().step;
  const unsigned late = late_time(subjects_.at(idea.subject).plain.count(step.key));
  if (step.action != LAB_PAUSE || one.nth >= late) return;
  one.nth = late;
  urgent_.push_back({.side = kBefore, .ideas = {idea}, .is_second_chance = true});
}

void Scout::postpone(Errand errand) {
  agenda_.note_hang(errand.ideas.at(0), 0.6);
  try_later(errand.ideas[0]);
  errand.doubt = Errand::kOfBothSides;
  if (doubts_.size() < kMostDoubts) doubts_.push_back(std::move(errand));
}

void Scout::put_back(const Errand& errand) {
  if (errand.wanted.empty() && errand.side == kAfter) {
    for_after_.insert(for_after_.begin(), errand.ideas.begin(), errand.ideas.end());
  } else if (!errand.ideas.empty()) {
    urgent_.push_back(errand);
  }
}

// Most leaks are on the paths of failures.
void Scout::defer_unlikely_leaks(Side side, std::deque<Idea>& ideas) {
  std::erase_if(ideas, [&](const Idea& idea) {
    if (idea.disturbances.empty() || idea.fails_a_call()) return false;
    if (side == kBefore) agenda_.add(idea);
    return true;
  });
}

bool Scout::blame(const Errand& errand, const std::vector<Idea>& done, const Titles& titles,
                  bool blames_last) {
  put_back(errand);
  if (titles.empty() && errand.tries > 1 && !done.empty()) {
    urgent_.push_front(
        {errand.side, {done.begin(), done.end()}, false, errand.wanted, errand.tries - 1});
  }
  if (titles.empty() || done.empty()) return false;
  bool is_worth_it = is_news(errand, titles);
  const bool is_of_last = blames_last || done.size() == 1;
  if (is_of_last && std::ranges::all_of(titles, is_hang)) {
    if (std::exchange(is_worth_it, false)) doubt(errand.side, done.back(), titles);
    agenda_.note_hang(done.back(), 0.4);
  } else if (is_of_last && !is_worth_it) {
    agenda_.favour(done.back(), 0.4);
  }
  if (done.size() == 1 && is_worth_it) return true;

  // After a fault there was no teardown, which the earlier ones still need.
  const auto middle = blames_last ? done.end() - 1 : done.begin() + std::ssize(done) / 2;
  std::deque<Idea> earlier(done.begin(), middle);
  if (!is_worth_it && blames_last) defer_unlikely_leaks(errand.side, earlier);
  if (!earlier.empty() && (is_worth_it || blames_last))
    urgent_.push_front({errand.side, earlier, false, is_worth_it ? titles : Titles{""}});
  if (is_worth_it) {
    const bool may_be_luck = blames_last && !done.back().disturbances.empty() &&
                             done.back().disturbances.back().effect().step.action == LAB_PAUSE;
    urgent_.push_front({errand.side, {middle, done.end()}, false, titles, may_be_luck ? 2U : 1U});
  }
  return false;
}

void Scout::settle(const Idea& idea, const Titles& titles) {
  for (const std::string& title : titles) seen_again_.try_emplace(title, 0);
  for (Errand& errand : urgent_) {
    if (errand.wanted.empty()) continue;
    std::erase_if(errand.wanted, [&](const auto& title) { return titles.contains(title); });
    errand.wanted.insert("");
  }
  agenda_.favour(idea, 0.6);
}

void Scout::try_elsewhere(const Idea& idea) {
  if (idea.disturbances.size() != 1) return;
  Disturbance first = idea.disturbances[0];
  first.nth = 1;
  const uint32_t key = first.effect().step.key;
  if (idea.disturbances[0].nth == 1) subjects_.at(idea.subject).retried.insert(key);
  // The one that comes there most often has the most ways of doing so.
  const auto count_in = [&](const Known& known) {
    return known.retried.contains(key) ? 0 : known.plain.count(key);
  };
  const auto best = std::ranges::max_element(subjects_, {}, count_in);
  if (count_in(*best) == 0) return;
  best->retried.insert(key);
  const auto subject = static_cast<size_t>(best - subjects_.begin());
  urgent_.push_back({.side = kBefore, .ideas = {{subject, {first}}}, .is_second_chance = true});
}

void Scout::seek_steadier(const Idea& idea, const Titles& titles) {
  if (idea.disturbances.size() != 1 || idea.disturbances[0].effect().step.action != LAB_ALTER)
    return;
  reopen(titles);
  varied_.emplace(idea.subject, idea.disturbances[0].text());
  for (const Disturbance& other : neighbours_of(idea.disturbances[0])) {
    if (varied_.emplace(idea.subject, other.text()).second)
      urgent_.push_back({.side = kBefore, .ideas = {{idea.subject, {other}}}, .wanted = titles});
  }
}

void Scout::reopen(const Titles& titles) {
  for (const std::string& title : titles) seen_again_.erase(title);
}

}  // namespace rdmalab
