// SPDX-License-Identifier: GPL-2.0
#include "testing/soak.h"

#include <cmath>
#include <future>

#include "util/error.h"
#include "util/install.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptOutput = 2000;
constexpr std::chrono::seconds kProgressInterval{60};

// The program names each operation before it begins, so that a panic loses none.
TestResult soak_on(Lab& lab, const Setup& setup, std::chrono::seconds length, unsigned seed,
                   std::atomic<size_t>& operations) {
  const auto start = Clock::now();
  std::string recent;
  const Job::Sink keep = [&](std::string_view data) {
    operations += static_cast<size_t>(std::ranges::count(data, '\n'));
    recent += data;
    if (recent.size() > kKeptOutput)
      recent.erase(0, recent.find('\n', recent.size() - kKeptOutput) + 1);
  };
  const std::unique_ptr<Guest> guest = lab.start(setup);
  const auto limit = lab.timeout().count() == 0 ? lab.timeout() : length + lab.timeout();
  Outcome outcome = guest->watch(limit, [&] {
    return guest->run(
        {.argv = {install::helper("soak"), std::to_string(length.count()), std::to_string(seed)},
         .out = keep,
         .err = keep});
  });
  if (outcome.guest_usable()) outcome = guest->conclude(outcome);

  const bool passed = exit_status(outcome) == 0;
  return {"Soak/" + setup.guest.fabric,
          passed ? Verdict::kPassed : Verdict::kFailed,
          passed ? ""
                 : fmt::format("{}With --seed {}, the last operations were:\n{}", describe(outcome),
                               seed, recent),
          setup.set.kernel.name,
          std::chrono::duration<double>(Clock::now() - start).count(),
          !outcome.fault.empty()};
}

}  // namespace

TestResults run_soak(Lab& lab, const Setup& setup, const std::string& fabric, double minutes,
                     unsigned seed) {
  const Strings names = fabric.empty() ? fabric_names() : Strings{fabric};
  const std::chrono::seconds each(
      std::max(1L, std::lround(minutes * 60 / static_cast<double>(names.size()))));
  TestResults results;
  for (const std::string& name : names) {
    if (const std::string reason = lacks_fabric(setup.set, name); !reason.empty()) {
      results.push_back({"Soak/" + name, Verdict::kSkipped, reason, setup.set.kernel.name});
      continue;
    }
    progress(fmt::format("soaking {} for {} s with --seed {}", name, each.count(), seed));
    Setup own = setup;
    own.guest.fabric = name;
    std::atomic<size_t> operations = 0;
    auto soak =
        std::async(std::launch::async, [&] { return soak_on(lab, own, each, seed, operations); });
    while (soak.wait_for(kProgressInterval) != std::future_status::ready)
      progress(fmt::format("{} operations so far", operations.load()));
    results.push_back(soak.get());
    progress(fmt::format("{} operations on {}", operations.load(), name));
    // The report may be an hour away.
    if (results.back().verdict == Verdict::kFailed && name != names.back())
      progress(fmt::format("{} failed:\n{}", results.back().name, results.back().detail));
  }
  return results;
}

}  // namespace rdmalab
