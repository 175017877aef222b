// SPDX-License-Identifier: GPL-2.0
#include "disturbance/operands.h"

#include <cmath>

#include "disturbance/edit.h"

namespace rdmalab {
namespace {

// A number was read from one of so many packets or requests before.
constexpr size_t kRecentPackets = 8, kRecentRequests = 2;
// Bytes
constexpr size_t kBeside = 8;

using Samples = std::vector<const Trace::Sample*>;
using Origins = std::vector<std::pair<const Trace::Sample*, NumberField>>;

Samples samples_before(const Trace& trace, const lab_read& read, bool in_packets) {
  Samples recent;
  for (size_t i = std::min<size_t>(read.samples_before, trace.samples.size());
       i-- > 0 && recent.size() < (in_packets ? kRecentPackets : kRecentRequests);) {
    if (trace.samples[i].is_packet == in_packets) recent.push_back(&trace.samples[i]);
  }
  return recent;
}

// The forms that the number can have had, the likeliest first.
std::vector<NumberField> forms_of(const std::string& call, bool in_packets) {
  if (call == kComparison && in_packets)
    return {{0, 4, true}, {0, 4, false}, {0, 2, true}, {0, 2, false}, {0, 1, true}};
  if (call == kComparison) return {{0, 4, false}, {0, 8, false}, {0, 2, false}, {0, 1, false}};
  const size_t width = contains(call, "64") ? 8 : contains(call, "16") || call == "ntohs" ? 2 : 4;
  return {{0, width, contains(call, "be") || call.starts_with("ntoh")}};
}

bool fits(uint64_t value, size_t width) {
  return width == sizeof(value) || value >> 8 * width == 0;
}

Origins origins_of(uint64_t value, const Samples& samples, NumberField field) {
  Origins origins;
  const std::string wanted = encoded_number(value, field.width, field.is_big_endian);
  for (const Trace::Sample* sample : fits(value, field.width) ? samples : Samples()) {
    // A stream has packed headers.
    const size_t alignment = std::min<size_t>(field.width, sample->number == LAB_PACKET_TCP ? 1
                                                           : sample->is_packet              ? 2
                                                                                            : 4);
    for (size_t at = 0; (at = sample->bytes.find(wanted, at)) != std::string::npos; ++at) {
      field.offset = at;
      if (at % alignment == 0) origins.emplace_back(sample, field);
    }
  }
  return origins;
}

Strings actions_for(const lab_read& read, const std::string& bytes, const NumberField& field) {
  Strings actions = boundaries_of(bytes, field);
  // After the greatest value, which passes most bounds by far.
  auto next = actions.begin() + 1;
  for (const uint64_t value : {read.bound, read.bound + 1, read.bound - 1}) {
    if (read.bound != read.value && value != read.value && fits(value, field.width))
      next = actions.insert(next, alteration(field, value)) + 1;
  }
  return actions;
}

struct Operand {
  lab_read read;
  double weight;
  Origins origins;
};

std::vector<Operand> operands_of(const Survey& survey, bool in_packets) {
  std::map<uint32_t, Spot> spots;
  for (const Spot& spot : survey.spots) {
    // What is converted has surely come from a wire. What is compared may be the kernel's own.
    const double share =
        spot.hook.call != kComparison ? 1 : (in_packets ? 0.3 : 1) * (spot.nearness < 1 ? 0.4 : 1);
    if (spot.hook.reads) spots.emplace(spot.hook.number(), Spot{spot.hook, share * spot.nearness});
  }
  std::vector<Operand> operands;
  for (const lab_read& read : survey.trace.reads) {
    const auto spot = spots.find(read.place);
    if (spot == spots.end()) continue;
    auto& [hook, weight, emphasis, sharing] = spot->second;
    const Samples recent = samples_before(survey.trace, read, in_packets);
    Origins origins;
    for (const NumberField& form : forms_of(hook.call, in_packets)) {
      if (origins.empty()) origins = origins_of(read.value, recent, form);
    }
    operands.push_back({read, std::exchange(weight, 0.9 * weight), origins});
  }
  return operands;
}

// A zero is found almost anywhere, but what one function reads mostly lies together. This is how
// likely it is that another number came from beside that field.
double company_of(const Origins::value_type& origin, uint64_t value,
                  const std::vector<Operand>& operands) {
  double most = 0;
  for (const Operand& other : operands) {
    if (other.read.value == value) continue;
    for (const auto& [sample, field] : other.origins) {
      const auto [low, high] = std::minmax(field.offset, origin.second.offset);
      if (sample == origin.first && high - low <= kBeside)
        most = std::max(most, 1 / static_cast<double>(other.origins.size()));
    }
  }
  return most;
}

}  // namespace

void propose_operands(const Survey& survey, bool in_packets, const ProposeEdit& propose) {
  const std::vector<Operand> operands = operands_of(survey, in_packets);
  for (const auto& [read, weight, origins] : operands) {
    for (const auto& origin : origins) {
      const auto& [sample, field] = origin;
      const double chance = std::max(1 / static_cast<double>(origins.size()),
                                     company_of(origin, read.value, operands));
      double share = (0.6 + 1.4 * sample->closeness) * std::sqrt(chance);
      // Any payload has every byte.
      if (field.width == 1) share /= 3;
      for (const std::string& action : actions_for(read, sample->bytes, field)) {
        propose(*sample, action, weight * share);
        share *= 0.8;
      }
    }
  }
}

std::set<const Trace::Sample*> packets_read_beside_change(const Survey& survey) {
  std::set<const Trace::Sample*> packets;
  for (const auto& [read, weight, origins] : operands_of(survey, true)) {
    if (weight >= kBesideChange && origins.size() == 1) packets.insert(origins[0].first);
  }
  return packets;
}

void propose_sizes(const Survey& survey, const ProposeEdit& propose) {
  for (const Operand& operand : operands_of(survey, false)) {
    const lab_read& read = operand.read;
    const Samples last = samples_before(survey.trace, read, false);
    if (last.empty() || last[0]->size != read.value || read.bound >= read.value) continue;
    // The least that passes the check is the likeliest to surprise the code after it.
    propose(*last[0], fmt::format("cut={}", read.bound), 1 + 2 * last[0]->closeness);
    propose(*last[0], fmt::format("cut={}", read.bound + 1), 0.5 + last[0]->closeness);
  }
}

}  // namespace rdmalab
