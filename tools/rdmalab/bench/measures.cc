// SPDX-License-Identifier: GPL-2.0
#include "bench/measures.h"

#include <fmt/core.h>

#include "report/json.h"
#include "report/table.h"

namespace rdmalab {
namespace {

double median(const std::vector<double>& sorted) {
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

std::string figure(double value) {
  return value >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string cell(const std::vector<double>& sorted) {
  if (sorted.empty()) return "-";
  if (sorted.front() == sorted.back()) return figure(sorted.front());
  return fmt::format("{} ({} to {})", figure(median(sorted)), figure(sorted.front()),
                     figure(sorted.back()));
}

Json summary(const std::vector<double>& sorted) {
  if (sorted.empty()) return {};
  return {{"median", median(sorted)}, {"least", sorted.front()}, {"most", sorted.back()}};
}

}  // namespace

void Measures::add(const std::string& name, const std::string& unit, bool stock, double value) {
  auto measure = std::ranges::find(measures_, name, &Measure::name);
  if (measure == measures_.end()) measure = measures_.insert(measure, {name, unit});
  std::vector<double>& samples = measure->samples.at(stock ? 0 : 1);
  samples.insert(std::ranges::upper_bound(samples, value), value);
}

std::string Measures::report(const std::string& release, unsigned rounds, bool as_json) const {
  std::vector<Strings> table = {{"measure", "unit", "stock", "patched", "ratio"}};
  Json list = Json::array();
  for (const auto& [name, unit, samples] : measures_) {
    const bool both = !samples[0].empty() && !samples[1].empty() && median(samples[0]) != 0;
    const double ratio = both ? median(samples[1]) / median(samples[0]) : 0;
    table.push_back({name, unit, cell(samples[0]), cell(samples[1]),
                     both ? fmt::format("{:.3f}", ratio) : "-"});
    list.push_back({{"name", name},
                    {"unit", unit},
                    {"stock", summary(samples[0])},
                    {"patched", summary(samples[1])},
                    {"ratio", both ? Json(ratio) : Json()}});
  }
  if (as_json) return json_document({{"release", release}, {"rounds", rounds}, {"measures", list}});
  return fmt::format("Linux {}, median and range of {} rounds\n\n{}", release, rounds,
                     format_table(table));
}

}  // namespace rdmalab
