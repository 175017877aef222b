// SPDX-License-Identifier: GPL-2.0
#include "testing/runner.h"

#include <atomic>
#include <future>

#include "testing/parse.h"
#include "util/error.h"

namespace rdmalab {
namespace {

constexpr std::chrono::seconds kProgressInterval{20};
constexpr size_t kMostGuests = 4;

class BatchRunner {
 public:
  BatchRunner(Lab& lab, Setup setup, const TestPlan& plan, const Batch& batch,
              std::atomic<size_t>& done)
      : lab_(lab), setup_(std::move(setup)), plan_(plan), batch_(batch), done_(done) {
    setup_.guest.fabric = batch.fabric;
    setup_.guest.visible.push_back(plan.program);
  }

  TestResults run() {
    if (const std::string reason = lacks_fabric(setup_.set, batch_.fabric); !reason.empty()) {
      for (const std::string& name : batch_.names()) record({name, Verdict::kSkipped, reason});
      return std::move(results_);
    }
    for (const std::string& test : batch_.tests) run_gtest(test);
    for (const KunitSuite& suite : batch_.suites) run_kunit(suite);
    if (guest_ && setup_.set.kernel.has("DEBUG_KMEMLEAK")) {
      record({"LeakScan." + batch_.label, Verdict::kPassed}, guest_->scan_for_leaks());
    }
    return std::move(results_);
  }

 private:
  Outcome watch(const std::function<int()>& work) {
    if (!guest_) guest_ = lab_.start(setup_);
    start_ = Clock::now();
    return guest_->watch(lab_.timeout(), work);
  }

  void record(TestResult result, const Outcome& outcome = {}) {
    if (!outcome.guest_usable()) {
      result.verdict = Verdict::kFailed;
      result.detail = describe(outcome) + result.detail;
      result.kernel_fault = !outcome.fault.empty();
      guest_.reset();
    }
    result.kernel = setup_.set.kernel.name;
    result.seconds =
        std::chrono::duration<double>(Clock::now() - std::exchange(start_, Clock::now())).count();
    results_.push_back(std::move(result));
    ++done_;
  }

  void run_gtest(const std::string& test) {
    std::string output;
    const Outcome outcome = watch([&] {
      return guest_->run({plan_.program, "--gtest_color=no", "--gtest_filter=" + test}, output);
    });
    TestResult result = parse_gtest_run(test, output, outcome.status);
    if (outcome.timed_out || outcome.stopped) result.detail.erase(0, result.detail.find('\n'));
    record(result, outcome);
  }

  TestResults results_of(const KunitSuite& suite) {
    TestResults results;
    if (!setup_.set.kernel.has("KUNIT")) {
      for (const std::string& name : suite.cases) {
        results.push_back({name, Verdict::kSkipped, "this kernel has no KUnit; use -k 6.12-debug"});
      }
      return results;
    }
    const Outcome outcome = watch([&] {
      guest_->console().take_recent();
      guest_->write("/proc/sys/kernel/printk", "7");
      guest_->load({suite.module});
      return 0;
    });
    results = parse_ktap(suite.cases, guest_->console().take_recent());
    if (outcome.guest_usable()) return results;
    guest_.reset();
    // The fault came while the suite was being torn down.
    if (std::ranges::all_of(results,
                            [](const auto& one) { return one.verdict != Verdict::kFailed; })) {
      results.back() = {
          .name = results.back().name, .detail = describe(outcome), .kernel_fault = true};
    }
    return results;
  }

  // A module runs all its cases, so a fault counts even in one that was not asked for.
  void run_kunit(const KunitSuite& suite) {
    for (const TestResult& result : results_of(suite)) {
      if (result.kernel_fault || matches_filter(plan_.filter, result.name)) record(result);
    }
  }

  Lab& lab_;
  Setup setup_;
  const TestPlan& plan_;
  const Batch& batch_;
  std::atomic<size_t>& done_;
  std::unique_ptr<Guest> guest_;
  Clock::time_point start_ = Clock::now();
  TestResults results_;
};

}  // namespace

TestResults run_tests(Lab& lab, const std::vector<Setup>& setups, const TestPlan& plan) {
  std::vector<TestResults> results(setups.size() * plan.batches.size());
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  std::vector<std::future<void>> workers(
      std::min({size_t{cpu_count()}, kMostGuests, results.size()}));
  const auto work = [&] {
    for (size_t i = next++; i < results.size(); i = next++) {
      const Batch& batch = plan.batches[i / setups.size()];
      Setup setup = setups[i % setups.size()];
      size_t& guests = setup.guest.guests_at_once;
      guests = batch.races ? 1 : std::max(guests, workers.size());
      results[i] = BatchRunner(lab, std::move(setup), plan, batch, done).run();
    }
  };

  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) {
    while (worker.wait_for(kProgressInterval) != std::future_status::ready) {
      progress(fmt::format("{} tests done", done.load()));
    }
    worker.get();
  }

  TestResults all;
  for (const TestResults& some : results) all.insert(all.end(), some.begin(), some.end());
  return all;
}

}  // namespace rdmalab
