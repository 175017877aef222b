// SPDX-License-Identifier: GPL-2.0
#include <future>

#include "experiment/experiment.h"

namespace rdmalab {
namespace {

constexpr std::chrono::seconds kProgressInterval{20};
constexpr size_t kMostGuests = 4;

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

void run_suite(const Suite& suite, Session& session) {
  const std::string obstacle = find_fabric(session.leg.fabric).obstacle(session.built.set);
  if (obstacle.empty()) return suite.run(session);
  for (const std::string& name : suite.names) session.record({name, Verdict::kSkipped, obstacle});
}

}  // namespace

Results run_experiment(Lab& lab, const Experiment& experiment) {
  const std::vector<Leg>& legs = experiment.legs;
  lab.kernel(legs.at(0).kernel);
  // With two at once, one compiles while Kbuild's serial steps hold up the other.
  std::vector<Lab::Built> built(legs.size());
  share_out(legs.size(), 2, [&](size_t leg) { built[leg] = lab.build(legs[leg]); });

  // A task is one suite, on the legs that take turns at it.
  const size_t width = experiment.in_turns ? legs.size() : 1;
  std::vector<Results> tasks(experiment.suites.size() * legs.size() / width);
  const size_t guests =
      experiment.in_turns ? 1 : std::min({size_t{cpu_count()}, kMostGuests, tasks.size()});
  std::atomic<size_t> done = 0;
  const auto run_task = [&](size_t task) {
    const Suite& suite = experiment.suites[task * width / legs.size()];
    std::vector<Session> sessions;
    for (size_t i = task * width % legs.size(); sessions.size() < width; ++i) {
      Leg leg = legs[i];
      if (!suite.fabric.empty()) leg.fabric = suite.fabric;
      leg.machine.guests_at_once = std::max(leg.machine.guests_at_once, guests);
      suite.adapt(leg);
      sessions.push_back({lab, leg, built[i], experiment.timeout, [&, i](Result result) {
                            result.leg = i;
                            tasks[task].push_back(std::move(result));
                            ++done;
                          }});
    }
    for (unsigned round = 0; round < experiment.rounds; ++round) {
      for (Session& session : sessions) run_suite(suite, session);
    }
  };
  share_out(tasks.size(), guests, run_task, [&] {
    if (done > 0) progress(fmt::format("{} results so far", done.load()));
  });

  Results all;
  for (const Results& some : tasks) append(all, some);
  return all;
}

std::vector<Comparison> compare_legs(const Experiment& experiment, const Results& results) {
  std::vector<Comparison> all;
  for (const Result& result : results) {
    auto same = std::ranges::find_if(all, [&](const Comparison& other) {
      return other.name == result.name && other.device == result.device;
    });
    if (same == all.end()) same = all.insert(same, {result.name, result.device});
    (result.leg + 1 == experiment.legs.size() ? same->after : same->before).push_back(result);
  }
  return all;
}

}  // namespace rdmalab
