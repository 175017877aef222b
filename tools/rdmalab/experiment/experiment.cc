// SPDX-License-Identifier: GPL-2.0
#include "experiment/experiment.h"

#include <future>
#include <numeric>

#include "base/codec.h"

namespace rdmalab {
namespace {

constexpr std::chrono::seconds kProgressInterval{20};
constexpr size_t kMostGuests = 4;

// What each task is running, for the lines of progress.
class Board {
 public:
  void put(size_t task, const std::string& test) {
    const std::scoped_lock guard(mutex_);
    tests_[task] = test;
    if (test.empty()) tests_.erase(task);
  }

  std::string text() {
    const std::scoped_lock guard(mutex_);
    Strings all;
    for (const auto& [task, test] : tests_) all.push_back(test);
    return all.empty() ? "" : printable("; running " + join(all, ", "));
  }

 private:
  std::mutex mutex_;
  std::map<size_t, std::string> tests_;
};

// Calls `work` with each number below `count`. After a failure no more are begun.
void share_out(
    size_t count, size_t threads, const std::function<void(size_t)>& work,
    const std::function<void()>& meanwhile = [] {}) {
  std::atomic<size_t> next = 0;
  const auto take_work = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers(threads);
  for (auto& worker : workers) worker = std::async(std::launch::async, take_work);
  for (auto& worker : workers) {
    while (worker.wait_for(kProgressInterval) != std::future_status::ready) meanwhile();
    worker.get();
  }
}

// Whatever goes wrong, each name of the suite gets a result. `obstacle` is how the build ended.
void run_suite(const Suite& suite, Session& session, Outcome obstacle, const Results& so_far) {
  const size_t earlier = so_far.size();
  if (obstacle.clean()) {
    obstacle = attempt([&] {
      const Fabric& fabric = find_fabric(session.leg.fabric);
      const std::string lack = session.leg.peer && fabric.is_infiniband
                                   ? "this fabric does not join two guests"
                                   : fabric.obstacle(session.set);
      if (lack.empty()) return suite.run(session);
      for (const std::string& name : suite.names) session.record({name, Verdict::kSkipped, lack});
    });
  }
  if (obstacle.clean()) return;
  Strings rest = suite.names;
  for (size_t i = earlier; i < so_far.size(); ++i) std::erase(rest, so_far[i].name);
  for (const std::string& name : rest.empty() ? Strings{"Lab." + suite.names.at(0)} : rest)
    session.record({name, Verdict::kError, "", obstacle});
}

}  // namespace

size_t most_guests() {
  return std::min<size_t>(cpu_count(), kMostGuests);
}

Outcome errors_in(const Results& results) {
  Outcome all;
  for (const Result& result : results) {
    if (result.verdict == Verdict::kError) all += result.outcome;
  }
  return all;
}

Results run_experiment(Lab& lab, const Experiment& experiment) {
  const std::vector<Leg>& legs = experiment.legs;
  lab.kernel(legs.at(0).build.kernel);
  // With two at once, one compiles while Kbuild's serial steps hold up the other.
  std::vector<ModuleSet> sets(legs.size());
  std::vector<Outcome> builds(legs.size());
  share_out(legs.size(), 2, [&](size_t leg) {
    sets[leg].kernel = lab.kernel(legs[leg].build.kernel);
    builds[leg] = attempt([&] { sets[leg] = lab.module_set(legs[leg].build); });
    if (!experiment.keep_going) status_of(builds[leg]);
  });

  // A task is one suite, on the legs that take turns at it.
  const size_t width = experiment.in_turns ? legs.size() : 1;
  std::vector<Results> tasks(experiment.suites.size() * legs.size() / width);
  const size_t guests =
      experiment.in_turns || legs[0].peer ? 1 : std::min(most_guests(), tasks.size());
  const auto suite_of = [&](size_t task) -> const Suite& {
    return experiment.suites[task * width / legs.size()];
  };
  // The largest begin first, so that none is left to run alone at the end.
  std::vector<size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  if (guests > 1) {
    std::ranges::stable_sort(order, std::greater(),
                             [&](size_t task) { return suite_of(task).names.size(); });
  }
  std::atomic<size_t> done = 0;
  std::atomic<bool> given_up = false;
  Board board;
  const auto run_task = [&](size_t turn) {
    const size_t task = order[turn];
    const Suite& suite = suite_of(task);
    std::deque<Session> sessions;
    const size_t first = task * width % legs.size();
    for (size_t i = first; sessions.size() < width; ++i) {
      Leg leg = legs[i];
      if (!suite.fabric.empty()) leg.fabric = suite.fabric;
      leg.machine.guests_at_once = std::max(leg.machine.guests_at_once, guests);
      if (tasks.size() * width > 1) {
        leg.machine.log.prefix = fmt::format(
            "guest {} ({}, {}{}): ", task * width + sessions.size() + 1, leg.build.kernel.name,
            find_fabric(leg.fabric).name, leg.label.empty() ? "" : ", " + leg.label);
      }
      suite.adapt(leg);
      sessions.push_back({lab, leg, sets[i], experiment.timeout, [&, i](Result result) {
                            result.suite = task * width / legs.size();
                            result.option = suite.option;
                            result.leg = i;
                            if (result.verdict == Verdict::kError && !experiment.keep_going)
                              given_up = true;
                            tasks[task].push_back(std::move(result));
                            ++done;
                          }});
      sessions.back().announce = [&, i](const std::string& test) {
        board.put(task, legs.size() > 1
                            ? fmt::format("{} on {}", test,
                                          trim(legs[i].build.kernel.name + " " + legs[i].label))
                            : test);
      };
    }
    for (unsigned round = 0; round < experiment.rounds; ++round) {
      for (size_t i = 0; i < width && !given_up; ++i)
        run_suite(suite, sessions[i], builds[first + i], tasks[task]);
    }
    board.put(task, "");
  };
  share_out(tasks.size(), guests, run_task, [&] {
    const std::string running = board.text();
    if (done > 0 || !running.empty())
      progress(fmt::format("{} results so far{}", done.load(), running));
  });

  Results all;
  for (const Results& some : tasks) append(all, some);
  if (given_up) throw GuestFailure(errors_in(all));
  return all;
}

std::vector<Comparison> compare_legs(const Results& results, size_t legs) {
  std::vector<Comparison> all;
  for (const Result& result : results) {
    auto same = std::ranges::find_if(all, [&](const Comparison& other) {
      return other.name == result.name && other.device == result.device;
    });
    if (same == all.end()) same = all.insert(same, {result.name, result.device});
    (result.leg + 1 == legs ? same->after : same->before).push_back(result);
  }
  return all;
}

}  // namespace rdmalab
