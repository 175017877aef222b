// SPDX-License-Identifier: GPL-2.0
#include "report/measures.h"

#include "base/json.h"
#include "report/table.h"

namespace rdmalab {
namespace {

std::vector<double> sorted_values(const Results& results) {
  std::vector<double> values;
  for (const Result& result : results) values.push_back(result.value);
  std::ranges::sort(values);
  return values;
}

double median(const std::vector<double>& sorted) {
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

std::string figure(double value) {
  return value >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string range_of(const std::vector<double>& sorted) {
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

std::string measures_report(const std::vector<Comparison>& measures, const std::string& release,
                            unsigned rounds, bool as_json) {
  std::vector<Strings> table = {{"measure", "unit", "stock", "patched", "ratio"}};
  Json list = Json::array();
  for (const auto& [name, device, before, after] : measures) {
    const std::string& unit = (after.empty() ? before : after).at(0).unit;
    const std::array samples = {sorted_values(before), sorted_values(after)};
    const bool both = !samples[0].empty() && !samples[1].empty() && median(samples[0]) != 0;
    const double ratio = both ? median(samples[1]) / median(samples[0]) : 0;
    table.push_back({name, unit, range_of(samples[0]), range_of(samples[1]),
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
