// SPDX-License-Identifier: GPL-2.0
#include "disturbance/trace.h"

#include <memory>
#include <span>

#include "base/error.h"

namespace rdmalab {
namespace {

template <typename File>
std::unique_ptr<File> file_from(const std::string& bytes) {
  auto file = std::make_unique<File>();
  if (bytes.size() > sizeof(File)) throw Error("lab_disturb is of another version of rdmalab");
  bytes.copy(reinterpret_cast<char*>(file.get()), sizeof(File));
  return file;
}

}  // namespace

Trace read_trace(const std::string& trace, const std::string& survey, size_t steps) {
  const auto counted = file_from<lab_trace>(trace);
  Trace all{.met = std::vector<bool>(counted->met, counted->met + steps)};
  for (const auto& [key, count] : counted->tallies) {
    if (key != 0) all.counts[key] = count;
  }
  if (survey.empty()) return all;

  const auto seen = file_from<lab_survey>(survey);
  const std::span samples(seen->samples, std::min<size_t>(seen->sample_count, LAB_MOST_SAMPLES));
  // Changed lines that the plain work misses must not make all its samples look far.
  double closest = kInChange;
  for (const lab_sample& one : samples) closest = std::max<double>(closest, one.closeness);
  for (const lab_sample& one : samples) {
    all.samples.push_back({one.key & LAB_KEY_NUMBER,
                           one.nth,
                           one.size,
                           (one.key & ~LAB_KEY_NUMBER) == LAB_KEY_PACKET,
                           one.closeness / closest,
                           {one.bytes, one.bytes + std::min<size_t>(one.size, LAB_SAMPLE_BYTES)}});
  }
  all.reads = {seen->reads, seen->reads + std::min<size_t>(seen->read_count, LAB_MOST_READS)};
  return all;
}

}  // namespace rdmalab
