// SPDX-License-Identifier: GPL-2.0
#include "experiment/hunt.h"

#include <cmath>
#include <future>

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr auto kHuntProgress = 15s;
// So that it also works on a machine that is slower or busier.
constexpr auto kMarginOfReplay = 11s;
// Seconds. The scan of kmemleak, with which a guest ends, takes half a minute.
constexpr double kLongestInGuest = 20, kLongestWithScan = 60;
// So often the other side must survive before a proof is even begun. A search makes so many trials
// that a fault which comes by chance would otherwise pass for one now and then.
constexpr unsigned kScreenings = 3;
// Background work may come to a place only in every second try.
constexpr unsigned kMostMisses = 8;
// So often a fault must show again, or else its examination waits for the end of the search.
constexpr unsigned kRedraws = 2;
// Of a first trial's time. It goes to restoring the guest, and to the emulator's translations.
constexpr double kShareOfStart = 0.8;
// Many trials only wait for a time-out, and others use their cores meanwhile.
constexpr size_t kMostGuestsOnCore = 4;

size_t workers_for(const Leg& leg) {
  const auto room = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE)) >> 20;
  return std::clamp<size_t>(room / 2 / leg.machine.memory_mib, 1, kMostGuestsOnCore * cpu_count());
}

Strings fabrics_of(const std::vector<TrialSubject>& subjects, const Leg& leg) {
  Strings names;
  for (const TrialSubject& subject : subjects)
    names.push_back(
        find_fabric(subject.suite.fabric.empty() ? leg.fabric : subject.suite.fabric).name);
  return names;
}

// Those that need hooks, if its disturbances are to mean what they did. A touched file's hooks also
// have its module rebuilt, poisoned and watched for leaks.
std::set<std::string> files_for(const Idea& idea, const Hooks& hooks, const Strings& touched) {
  std::set<std::string> files;
  for (const Hook& hook : hooks) {
    if (contains(touched, hook.file) ||
        std::ranges::count(idea.disturbances, hook.function, &Disturbance::function) > 0 ||
        (idea.fails_a_call() && is_failed_by_hook(hook.call)))
      files.insert(hook.file);
  }
  if (files.empty() && !hooks.empty()) files.insert(hooks[0].file);
  return files;
}

double cpu_seconds_of(const Session& session) {
  return session.running.empty() ? 0 : session.running[0]->channel().qemu().cpu_seconds();
}

Side other_than(Side side) {
  return side == kBefore ? kAfter : kBefore;
}

}  // namespace

Hunt::Hunt(Ground ground, unsigned seed)
    : ground_(std::move(ground)),
      sets_{ground_.lab.module_set(ground_.legs[kBefore].build),
            ground_.lab.module_set(ground_.legs[kAfter].build)},
      workers_(workers_for(ground_.legs[kBefore])),
      scout_({code_of(sets_[kBefore]), code_of(sets_[kAfter])},
             fabrics_of(ground_.subjects, ground_.legs[kBefore]), sets_[kBefore].changed_modules(),
             seed, ground_.message),
      record_{.seed = seed, .has_checkers = sets_[kBefore].kernel.has("KASAN")} {}

std::chrono::seconds Hunt::limit_of(const Idea& idea, bool hurried) const {
  if (idea.disturbances.empty()) return ground_.timeout;
  const std::scoped_lock guard(mutex_);
  const double seconds = 1.5 * scout_.seconds_of(idea.subject) + (record_.has_checkers ? 20 : 4);
  return std::chrono::seconds(std::lround(seconds)) + (hurried ? 0s : kMarginOfReplay);
}

Replay Hunt::replay_of(Side side, const Idea& idea, const std::string& title) const {
  const TrialSubject& subject = ground_.subjects.at(idea.subject);
  const Leg& leg = ground_.legs.at(side);
  Strings command = {"rdmalab", subject.replay.at(0)};
  append(command, ground_.options.at(side));
  const Strings changed = idea.disturbances.empty() ? Strings() : leg.build.series.changed_paths();
  Strings touched = ground_.legs[kBefore].build.series.changed_paths();
  append(touched, ground_.legs[kAfter].build.series.changed_paths());
  for (const std::string& file : files_for(idea, sets_.at(side).hooks(), touched)) {
    if (!contains(changed, file)) append(command, {"--hook", file});
  }
  append(command, {"--fabric", fabrics_of({subject}, leg)[0]});
  append(command, options_for(idea.disturbances));
  if (idea.disturbances.empty()) command.emplace_back("--teardown");
  append(command, {"--timeout", std::to_string(limit_of(idea).count())});
  command.insert(command.end(), subject.replay.begin() + 1, subject.replay.end());
  return {title, fmt::format("{}, during {}", sentence_of(idea.disturbances), subject.name),
          command};
}

void Hunt::add_other_fault(const Idea& idea, const Titles& before, const Titles& after) {
  const std::scoped_lock guard(mutex_);
  for (const std::string& title : before) {
    if (title.starts_with(kPlainFailure) ||
        contains(each(record_.other_faults, &Replay::title), title))
      continue;
    record_.other_faults.push_back(replay_of(kBefore, idea, title));
    if (!after.contains(title))
      record_.other_faults.back().sentence += "; \"after\" then has " + *after.begin();
    progress(fmt::format("both sides fail, which proves nothing: {}", title));
  }
}

Session Hunt::session_for(Side side, size_t subject, bool hurried, const Titles& sought) const {
  const Suite& suite = ground_.subjects.at(subject).suite;
  Leg leg = ground_.legs.at(side);
  if (!suite.fabric.empty()) leg.fabric = suite.fabric;
  leg.machine.hurried = hurried && !record_.has_checkers;
  leg.machine.guests_at_once = std::max<size_t>(leg.machine.guests_at_once, cpu_count());
  leg.machine.log.prefix = leg.label + ": ";
  suite.adapt(leg);
  Session session{ground_.lab, leg, sets_.at(side), ground_.timeout, [](const Result&) {}};
  session.scans_for_leaks = std::ranges::any_of(sought, is_leak);
  return session;
}

Sighting Hunt::try_in(Session& session, const Idea& idea) const {
  session.trial = {idea.disturbances, idea.disturbances.empty(), scout_.focus()};
  session.timeout = limit_of(idea, session.leg.machine.hurried);
  // Cores are also idle while one guest makes the snapshot for all. If it fails, sight() hears why.
  ++starting_;
  attempt([&] { session.guest(); });
  --starting_;
  Sighting seen = sight(session, ground_.subjects.at(idea.subject));
  if (session.leg.machine.hurried && !idea.disturbances.empty()) seen.suspect();
  return seen;
}

Sighting Hunt::try_alone(Side side, const Idea& idea, bool hurried, const Titles& sought,
                         const std::atomic<bool>* is_called_off) const {
  Session session = session_for(side, idea.subject, hurried, sought);
  session.is_called_off = is_called_off;
  Sighting seen = try_in(session, idea);
  sight_teardown(session, seen);
  return seen;
}

Idea Hunt::shrunk(Side side, Idea idea, const Titles& titles) const {
  for (size_t i = idea.disturbances.size(); i-- > 0;) {
    Idea fewer = idea;
    fewer.disturbances.erase(fewer.disturbances.begin() + static_cast<long>(i));
    if (try_alone(side, fewer, true, titles).titles == titles) idea = fewer;
  }
  return idea;
}

Titles Hunt::drawn_nearby(Side side, const Idea& idea, const Titles& sought) const {
  Titles titles;
  Session session = session_for(side, idea.subject, true, sought);
  for (size_t i = 0; i < idea.disturbances.size(); ++i) {
    Idea near = idea;
    for (const Disturbance& other : neighbours_of(idea.disturbances[i])) {
      near.disturbances[i] = other;
      if (ground_.is_interrupted || !conflict_among(near.disturbances).empty()) continue;
      Sighting seen = try_in(session, near);
      if (seen.ends_guest) sight_teardown(session, seen);
      titles.merge(seen.titles);
    }
  }
  Sighting last;
  sight_teardown(session, last);
  titles.merge(last.titles);
  // A hurried guest is given up before the two can be told apart.
  if (titles.contains(kNoAnswer)) titles.insert(kLockup);
  return titles;
}

bool Hunt::is_drawn_again(const Idea& idea, const Titles& titles) const {
  // A hang has shown twice by now.
  if (std::ranges::any_of(titles, is_hang) || !idea.leaves_room_for_chance()) return true;
  for (unsigned i = 0; i < kRedraws; ++i) {
    if (try_alone(kBefore, idea, true, titles).titles.empty()) return false;
  }
  return true;
}

bool Hunt::is_rare_fault(const Titles& titles) const {
  const std::scoped_lock guard(mutex_);
  return std::ranges::any_of(rare_, [&](const auto& one) { return one.second.titles == titles; });
}

bool Hunt::puts_off(const Idea& idea, const Sighting& seen) {
  if (is_drawn_again(idea, seen.titles)) return false;
  const std::scoped_lock guard(mutex_);
  scout_.seek_steadier(idea, seen.titles);
  // Such a proof takes many runs, so each fault gets only one.
  if (!is_rare_fault(seen.titles)) rare_.emplace_back(idea, seen);
  return true;
}

// A change that breaks the work survives every disturbance of it.
void Hunt::examine_plain_after(size_t subject) {
  {
    const std::scoped_lock guard(mutex_);
    if (!run_after_.insert(subject).second) return;
  }
  const Sighting seen = try_alone(kAfter, {subject}, false);
  if (!seen.titles.empty()) examine(kAfter, {subject}, seen);
}

void Hunt::settle_doubt(const Errand& errand) {
  const auto start = Clock::now();
  const Idea& idea = errand.ideas.at(0);
  const Titles others =
      errand.doubt == Errand::kUnscreened
          ? try_alone(other_than(errand.side), idea, true, {}, &is_called_off_).titles
          : Titles();
  const bool is_shared = !others.empty();
  const Sighting seen = is_shared || is_called_off_
                            ? Sighting()
                            : try_alone(errand.side, idea, false, {}, &is_called_off_);
  const bool is_cut_short = is_called_off_;
  if (!is_cut_short) examine(errand.side, idea, seen);
  const std::scoped_lock guard(mutex_);
  if (is_cut_short) return scout_.put_back(errand);
  scout_.spend(errand, idea, seconds_since(start), 0);
  if (!is_shared) return;
  scout_.postpone(errand);
  if (others != errand.wanted) scout_.try_elsewhere(idea);
}

void Hunt::examine(Side side, Idea idea, Sighting seen, bool may_wait) {
  const Titles& titles = seen.titles;
  if (titles.empty() || ground_.is_interrupted) return;
  progress(fmt::format("\"{}\" draws {}, as {}", ground_.legs.at(side).label, *titles.begin(),
                       sentence_of(idea.disturbances)));
  // A regression must not wait, or a later proof would end the search before its turn.
  may_wait = may_wait && side == kBefore;
  if (is_rare_fault(titles) && std::exchange(may_wait, false) && puts_off(idea, seen)) return;
  Titles others;
  unsigned survived = 0;
  for (unsigned i = 0;
       survived < kScreenings && i - survived < kMostMisses && !ground_.is_interrupted; ++i) {
    const Sighting other = try_alone(other_than(side), idea, false, titles);
    others.insert(other.titles.begin(), other.titles.end());
    if (only_in(titles, others).empty()) break;
    survived += other.has_survived(seen.met_in) ? 1U : 0U;
    if (survived > 0 && std::exchange(may_wait, false) && puts_off(idea, seen)) return;
  }
  if (survived == kScreenings) {
    idea = shrunk(side, idea, titles);
    std::ranges::set_intersection(titles, drawn_nearby(other_than(side), idea, titles),
                                  std::inserter(others, others.end()));
    if (side == kBefore) examine_plain_after(idea.subject);
  }

  const std::scoped_lock guard(mutex_);
  const Titles own = only_in(titles, others);
  scout_.settle(idea, others);
  if (!others.empty()) {
    const Titles& unexplained = own.empty() ? titles : others;
    add_other_fault(idea, side == kBefore ? unexplained : others,
                    side == kBefore ? others : titles);
  }
  if (own.empty() && titles != others) scout_.try_elsewhere(idea);
  if (own.empty()) return;
  if (survived < kScreenings) return add_unproven(side, idea, own);
  // A regression outweighs a proof.
  quarries_.insert(side == kAfter ? quarries_.begin() : quarries_.end(),
                   {side, idea, {own, others, seen.met_in, ground_.legs.at(side).label}});
}

void Hunt::run_errand(Errand errand) {
  const auto start = Clock::now();
  Session session = session_for(errand.side, errand.subject, true, errand.wanted);
  session.is_called_off = &is_called_off_;
  std::vector<Idea> done;
  Sighting seen;
  size_t made = 0;
  auto mark = start;
  const auto lap = [&] { return seconds_since(std::exchange(mark, Clock::now())); };
  // A guest's start and its end are the cost of the trial after which it cannot go on.
  double used = 0, start_cost = 0;
  std::unique_lock lock(mutex_);
  for (std::optional<Idea> idea; !is_over() && (idea = scout_.next_idea(errand));) {
    lock.unlock();
    seen = try_in(session, *idea);
    lock.lock();
    if (is_called_off_) {
      errand.ideas.push_front(*idea);
      break;
    }
    scout_.learn(errand, *idea, seen, made++ == 0);
    const double seconds = lap(), now = cpu_seconds_of(session);
    const double cost = now > used ? now - std::exchange(used, now) : seconds;
    if (made == 1) start_cost = kShareOfStart * cost;
    scout_.spend(errand, *idea, seconds, made == 1 ? cost - start_cost : cost);
    changed_.notify_all();
    if (!idea->disturbances.empty()) ++record_.trials[idea->disturbances.back().kind->name];
    has_run_ = has_run_ || seen.is_met || !seen.titles.empty();
    if (!has_run_)
      obstacles_ += fmt::format("{}: {}\n", seen.result.name, trim(seen.result.detail));
    if (seen.is_met || seen.ends_guest || made == 1) done.push_back(*idea);
    // What an earlier trial has left behind may be why it did not get there.
    if (seen.ends_guest || !seen.titles.empty() || (!seen.is_met && !seen.has_passed)) break;
    if (errand.wanted.empty() &&
        (made == kMostInGuest ||
         seconds_since(start) > (record_.has_checkers ? kLongestWithScan : kLongestInGuest)))
      break;
  }
  // Without the teardown, a leak of theirs would never be seen.
  const auto give_up = [&] {
    scout_.put_back(errand);
    if (!done.empty())
      scout_.put_back({errand.side,
                       {done.begin(), done.end()},
                       false,
                       errand.wanted.empty() ? Titles{""} : errand.wanted});
  };
  if (done.empty() || is_called_off_) return give_up();

  const bool was_cut_short = seen.ends_guest, had_titles = !seen.titles.empty();
  const bool is_idle_survey = done[0].disturbances.empty() && errand.side == kBefore &&
                              errand.wanted.empty() && !scout_.reaches_change(errand.subject) &&
                              errand.subject > 0;
  // Most leaks are on the paths of failures, and a scan takes as long as many trials.
  if (std::ranges::any_of(done, &Idea::fails_a_call)) session.scans_for_leaks = true;
  lock.unlock();
  if (!is_idle_survey) sight_teardown(session, seen);
  session.running.clear();
  lock.lock();
  const bool blames_last =
      had_titles || (was_cut_short && !seen.result.outcome.fault.starts_with("memory leak"));
  if (is_called_off_) return give_up();
  if (scout_.blame(errand, done, seen.titles, blames_last)) {
    scout_.settle(done[0], seen.titles);
    lock.unlock();
    // It may only be waiting for a protocol's time-out, or not have had the time to report.
    if (std::ranges::any_of(seen.titles, is_hang) || seen.titles.contains(kNoReport))
      seen = try_alone(errand.side, done[0], false);
    examine(errand.side, done[0], seen);
    lock.lock();
  }
  const double rest = lap();
  scout_.spend(errand, done.back(), rest, start_cost + rest);
}

bool Hunt::is_over() const {
  return ground_.is_interrupted || !quarries_.empty() || Clock::now() > end_;
}

void Hunt::work() {
  std::unique_lock lock(mutex_);
  while (!is_over()) {
    std::optional<Errand> errand;
    if (busy_ < cpu_count() || (idleness_.has_spare_core() && starting_ == 0))
      errand = scout_.next_errand();
    record_.is_exhausted = !errand && busy_ == 0;
    if (record_.is_exhausted) return;
    if (!errand) {
      changed_.wait_for(lock, 100ms);
      continue;
    }
    ++busy_;
    lock.unlock();
    const Outcome trouble = attempt(
        [&] { errand->doubt != Errand::kNone ? settle_doubt(*errand) : run_errand(*errand); });
    lock.lock();
    --busy_;
    if (trouble.clean() || ground_.is_interrupted) continue;
    end_ = Clock::now();
    throw GuestFailure(trouble);
  }
}

std::string Hunt::progress_text() const {
  const std::scoped_lock guard(mutex_);
  unsigned trials = 0;
  for (const auto& [kind, count] : record_.trials) trials += count;
  return fmt::format("{} trials so far, which have run {} changed lines before and {} after",
                     trials, scout_.lines_run(kBefore), scout_.lines_run(kAfter));
}

std::optional<Quarry> Hunt::run(double seconds) {
  const auto start = Clock::now();
  end_ = start + std::chrono::milliseconds(std::lround(1000 * (seconds - record_.seconds)));
  is_called_off_ = false;
  std::vector<std::future<void>> workers(workers_);
  for (auto& worker : workers) worker = std::async(std::launch::async, &Hunt::work, this);
  auto spoken = start;
  for (auto& worker : workers) {
    while (worker.wait_for(100ms) != std::future_status::ready) {
      const std::scoped_lock guard(mutex_);
      // However short the search, it runs something.
      is_called_off_ = ground_.is_interrupted || (has_run_ && is_over());
      if (Clock::now() - spoken < kHuntProgress) continue;
      progress(progress_text());
      spoken = Clock::now();
    }
    worker.get();
  }
  record_.seconds += seconds_since(start);
  if (!has_run_ && !ground_.is_interrupted)
    throw Error("the search could run nothing\n{}", indent(obstacles_, "  "));
  // However short the search, the report has the lines of "after".
  if (quarries_.empty() && !ground_.is_interrupted) examine_plain_after(scout_.best_subject());
  for (; quarries_.empty() && !rare_.empty(); rare_.pop_front()) {
    const auto& [idea, seen] = rare_.front();
    if (ground_.is_interrupted) add_unproven(kBefore, idea, seen.titles);
    examine(kBefore, idea, seen, false);
  }
  if (quarries_.empty()) return {};
  Quarry first = quarries_.front();
  quarries_.pop_front();
  return first;
}

void Hunt::add_unproven(Side side, const Idea& idea, const Titles& titles) {
  const std::scoped_lock guard(mutex_);
  if (!record_.witness) record_.witness = replay_of(side, idea, *titles.begin());
  scout_.reopen(titles);
}

SearchRecord Hunt::record() const {
  SearchRecord record = record_;
  record.is_interrupted = ground_.is_interrupted;
  for (size_t i = 0; i < ground_.subjects.size(); ++i) {
    if (scout_.reaches_change(i)) record.subjects.push_back(ground_.subjects[i].name);
  }
  for (const Idea& lead : scout_.leads())
    record.leads.push_back(replay_of(kBefore, lead, "").sentence);
  return record;
}

}  // namespace rdmalab
