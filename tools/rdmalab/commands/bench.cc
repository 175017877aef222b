// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"
#include "commands/lab.h"
#include "report/json.h"
#include "report/table.h"
#include "testing/parse.h"
#include "util/error.h"
#include "util/install.h"

namespace rdmalab::commands {
namespace {

struct Metric {
  std::string name;
  std::string unit;
  std::array<std::vector<double>, 2> samples = {};  // stock, patched
};

// The program prints a line for each sample: name, unit and value, between tabs.
void sample(Lab& lab, Guest& guest, size_t side, const std::string& benchmark,
            std::vector<Metric>& metrics) {
  std::string output;
  const Outcome outcome = guest.watch(lab.timeout(), [&] {
    return guest.run({install::helper("bench"), benchmark}, output);
  });
  if (!outcome.guest_usable()) throw GuestFailure(outcome);
  if (outcome.status != 0) throw Error("the benchmark {} failed:\n{}", benchmark, output);
  for (const std::string& line : lines(output)) {
    const Strings field = split(line, '\t');
    if (field.size() != 3) continue;
    auto metric = std::ranges::find(metrics, field[0], &Metric::name);
    if (metric == metrics.end()) metric = metrics.insert(metric, {field[0], field[1]});
    std::vector<double>& samples = metric->samples.at(side);
    samples.insert(std::ranges::upper_bound(samples, std::stod(field[2])), std::stod(field[2]));
  }
}

double median(const std::vector<double>& sorted) {
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

std::string cell(const std::vector<double>& sorted) {
  if (sorted.empty()) return "-";
  if (sorted.front() == sorted.back()) return fmt::format("{:.7g}", sorted.front());
  return fmt::format("{:.7g} ({:.7g} to {:.7g})", median(sorted), sorted.front(), sorted.back());
}

Json summary(const std::vector<double>& sorted) {
  if (sorted.empty()) return {};
  return {{"median", median(sorted)}, {"least", sorted.front()}, {"most", sorted.back()}};
}

}  // namespace

int bench(const Options& options) {
  Strings benchmarks = lines(output_of({{install::helper("bench")}}));
  const std::string all = join(benchmarks, ", ");
  std::erase_if(benchmarks,
                [&](const std::string& name) { return !matches_filter(options.filter, name); });
  if (benchmarks.empty())
    throw Error("no benchmark matches \"{}\"; there are {}", options.filter, all);

  Lab lab(options);
  const std::array guests = {lab.start(lab.prepare(options.kernel(), true)),
                             lab.start(lab.prepare(options.kernel(), false))};
  std::vector<Metric> metrics;
  for (const std::string& benchmark : benchmarks) {
    progress("measuring " + benchmark);
    // In turns, so that a change in the host's load falls on both.
    for (size_t turn = 0; turn < size_t{2} * options.rounds; ++turn)
      sample(lab, *guests.at(turn % 2), turn % 2, benchmark, metrics);
  }

  std::vector<Strings> table = {{"measure", "unit", "stock", "patched", "ratio"}};
  Json list = Json::array();
  for (const auto& [name, unit, samples] : metrics) {
    const bool both = !samples[0].empty() && !samples[1].empty() && median(samples[0]) != 0;
    const double ratio = both ? median(samples[1]) / median(samples[0]) : 0;
    table.push_back({name, unit, cell(samples[0]), cell(samples[1]),
                     both ? fmt::format("{:.2f}", ratio) : "-"});
    list.push_back({{"name", name},
                    {"unit", unit},
                    {"stock", summary(samples[0])},
                    {"patched", summary(samples[1])},
                    {"ratio", both ? Json(ratio) : Json()}});
  }
  const std::string release = lab.kernel(options.kernel()).release;
  fmt::print("{}", options.json
                       ? json_document(
                             {{"release", release}, {"rounds", options.rounds}, {"measures", list}})
                       : fmt::format("Linux {}, median and range of {} rounds\n\n{}", release,
                                     options.rounds, format_table(table)));
  return 0;
}

}  // namespace rdmalab::commands
