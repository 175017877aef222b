// SPDX-License-Identifier: GPL-2.0
#include "experiment/agenda.h"

namespace rdmalab {
namespace {

// A new guest takes as long as several trials.
constexpr double kWorthStaying = 0.4;
// So that one with a lead does not starve the others
constexpr double kHeaviestOfKind = 2;
constexpr size_t kLookAhead = 500;

bool has_rival(const Idea& idea) {
  return !idea.disturbances.empty() &&
         (idea.disturbances.back().kind == &kRace || idea.disturbances.back().kind == &kRemoval);
}

}  // namespace

// From the widest likeness to the narrowest
std::array<size_t, 4> Agenda::likenesses_of(const Idea& idea) const {
  const Disturbance& last = idea.disturbances.back();
  const std::string target = last.kind->name + last.target;
  const std::string manner = manners_.contains(idea.subject) ? manners_.at(idea.subject) : "";
  const auto slot = [&](const std::string& text) {
    return std::hash<std::string>()(manner + text) % taken_.size();
  };
  const std::string action = " " + last.action.substr(0, last.action.find('='));
  return {slot(target), slot(last.kind->name + last.function() + action + " anywhere"),
          slot(target + action),
          slot(join(options_for(idea.disturbances), " ") + (idea.needs_new_guest ? "+" : ""))};
}

// A hint gives a rival a larger share of its kind's trials, and never all of them.
double Agenda::wear_of_rival(const Idea& idea) const {
  const auto found = rivals_taken_.find(idea.disturbances.back().action);
  return has_rival(idea) && found != rivals_taken_.end() ? 1 + 0.15 * found->second : 1;
}

double Agenda::score_of(const Idea& idea) const {
  const auto [target, in_function, action, same] = likenesses_of(idea);
  const unsigned misses = misses_.contains(idea.subject) ? misses_.at(idea.subject) : 0;
  // One rival at the next statement mostly meets what it met at the last.
  return idea.weight / (1 + 0.7 * misses) / (1 + 0.05 * taken_[target]) /
         (has_rival(idea) ? 1 + 0.1 * taken_[in_function] : 1) / (1 + 0.15 * taken_[action]) /
         (1 + 4.0 * taken_[same]) / wear_of_rival(idea);
}

void Agenda::add(Idea idea) {
  idea.weight *= std::uniform_real_distribution(0.8, 1.2)(random_);
  Queue& queue = queues_[idea.disturbances.back().kind];
  if (queue.size() == kMostIdeas && idea.weight <= queue.rbegin()->first) return;
  queue.emplace(score_of(idea), std::move(idea));
  if (queue.size() > kMostIdeas) queue.erase(std::prev(queue.end()));
}

// A score only ever falls, so the first is the best once its own is up to date.
double Agenda::best_of(Queue& queue) const {
  while (score_of(queue.begin()->second) < queue.begin()->first) {
    auto stale = queue.extract(queue.begin());
    stale.key() = score_of(stale.mapped());
    queue.insert(std::move(stale));
  }
  return queue.begin()->first * wear_of_rival(queue.begin()->second);
}

std::optional<Idea> Agenda::take(std::optional<size_t> subject) {
  Queue* chosen = nullptr;
  double least = 0;
  for (const DisturbanceKind* kind : disturbance_kinds()) {
    if (queues_[kind].empty()) continue;
    // A kind with only poor ideas left gives way.
    const double used = (spent_[kind] + head_start_) / shares_.at(kind) /
                        std::min(best_of(queues_[kind]), kHeaviestOfKind);
    if (chosen == nullptr || used < least)
      std::tie(chosen, least) = std::pair(&queues_[kind], used);
  }
  if (chosen == nullptr) return {};

  const double enough = chosen->begin()->first * kWorthStaying;
  auto found = chosen->begin();
  for (size_t seen = 0;
       subject && (found->second.subject != *subject || needs_new_guest(found->second) ||
                   score_of(found->second) < enough);) {
    if (++found == chosen->end() || found->first < enough || ++seen == kLookAhead) return {};
  }
  Idea idea = std::move(chosen->extract(found).mapped());
  for (const size_t slot : likenesses_of(idea)) ++taken_[slot];
  if (has_rival(idea)) ++rivals_taken_[idea.disturbances.back().action];
  return idea;
}

void Agenda::note_once(const Idea& idea) {
  once_.emplace(idea.subject, idea.disturbances.at(0).function());
}

bool Agenda::needs_new_guest(const Idea& idea) const {
  return idea.needs_new_guest || std::ranges::any_of(idea.disturbances, [&](const auto& one) {
           return once_.contains({idea.subject, one.function()});
         });
}

void Agenda::spend(const Idea& idea, double seconds) {
  if (idea.disturbances.empty()) return;
  spent_[idea.disturbances.back().kind] += seconds;
  head_start_ = std::max(kLeastHeadStart, (head_start_ + seconds) / 2);
}

void Agenda::favour(const Idea& idea, double factor) {
  if (!idea.disturbances.empty()) favour(idea, {&Disturbance::target}, factor);
}

void Agenda::favour_rival(const Idea& idea, double factor) {
  if (has_rival(idea)) favour(idea, {&Disturbance::action}, factor);
}

void Agenda::note_hang(const Idea& idea, double factor) {
  if (!has_rival(idea)) return favour(idea, factor);
  favour(idea, {&Disturbance::target, &Disturbance::action}, factor);
}

void Agenda::favour(const Idea& idea, const Parts& alike, double factor) {
  const Disturbance& last = idea.disturbances.back();
  Queue old = std::exchange(queues_[last.kind], {});
  while (!old.empty()) {
    auto one = old.extract(old.begin());
    const Disturbance& own = one.mapped().disturbances.back();
    if (std::ranges::all_of(alike, [&](auto part) { return own.*part == last.*part; })) {
      one.mapped().weight *= factor;
      one.key() *= factor;
    }
    queues_[last.kind].insert(std::move(one));
  }
}

size_t Agenda::size() const {
  size_t all = 0;
  for (const auto& [kind, queue] : queues_) all += queue.size();
  return all;
}

}  // namespace rdmalab
