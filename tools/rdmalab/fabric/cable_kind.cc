// SPDX-License-Identifier: GPL-2.0
#include "fabric/cable_kind.h"

#include <bit>
#include <map>

#include "base/codec.h"
#include "base/error.h"
#include "rdmasim/ib/speeds.h"

namespace rdmalab {
namespace {

// Zero if there is no such speed.
unsigned lane_mbps(const std::string& name) {
  for (const auto& speed : simib_speeds) {
    if (name == speed.name) return speed.mbps;
  }
  return 0;
}

CableKind completed(const CableKind& kind) {
  return {kind.lanes == 0 ? 4 : kind.lanes, kind.speed.empty() ? "QDR" : kind.speed};
}

// ibsim's examples say that 1, 4 and 12 are widths. To its code all are masks, as in PortInfo.
unsigned widest_in(unsigned mask) {
  if (mask == 4 || mask == 12) return mask;
  for (const auto& [bit, lanes] : {std::pair(8U, 12U), {4U, 8U}, {2U, 4U}, {16U, 2U}}) {
    if ((mask & bit) != 0) return lanes;
  }
  return 1;
}

}  // namespace

std::string CableKind::name() const {
  return fmt::format("{}x{}", completed(*this).lanes, completed(*this).speed);
}

unsigned CableKind::mbps() const {
  return completed(*this).lanes * lane_mbps(completed(*this).speed);
}

CableKind& CableKind::operator&=(const CableKind& other) {
  if (lanes == 0 || (other.lanes != 0 && other.lanes < lanes)) lanes = other.lanes;
  if (speed.empty() || (!other.speed.empty() && lane_mbps(other.speed) < lane_mbps(speed)))
    speed = other.speed;
  return *this;
}

bool read_kind_word(const std::string& word, CableKind& kind) {
  static const std::map<std::string, std::string> kSignalling = {
      {"2.5G", "SDR"}, {"5.0G", "DDR"}, {"10.0G", "QDR"}, {"FDR10", "FDR10"},
      {"14G", "FDR"},  {"25G", "EDR"},  {"50G", "HDR"},   {"100G", "NDR"}};
  if (kSignalling.contains(word)) {
    kind.speed = kSignalling.at(word);
    return true;
  }
  const size_t by = word.find('x');
  if (by == std::string::npos) return false;
  const std::string lanes = word.substr(0, by);
  const std::string speed = word.substr(by + 1);
  if (!contains(Strings{"1", "2", "4", "8", "12"}, lanes)) return false;
  kind.lanes = static_cast<unsigned>(std::stoul(lanes));
  if (lane_mbps(speed) != 0) kind.speed = speed;
  return speed.empty() || lane_mbps(speed) != 0;
}

void read_kind_mask(char key, const std::string& value, CableKind& kind) {
  const bool hex = value.starts_with("0x");
  const int64_t given = parse_integer(value.substr(hex ? 2 : 0), hex ? 16 : 10).value_or(-1);
  const int64_t least = key == 'w' ? 1 : 0;
  const int64_t most = key == 'w' ? 31 : key == 's' ? 7 : 15;
  if (given < least || given > most)
    throw Error("{}={} is not a mask from {} to {}", key, printable(value), least, most);
  const auto mask = static_cast<unsigned>(given);
  if (key == 'w') kind.lanes = widest_in(mask);
  if (key == 'w' || mask == 0) return;
  const Strings speeds = words(key == 's' ? "SDR DDR QDR" : "FDR EDR HDR NDR");
  // An extended speed holds whatever the plain one is.
  if (key == 'e' || lane_mbps(kind.speed) <= lane_mbps("QDR"))
    kind.speed = speeds.at(static_cast<size_t>(std::bit_width(mask)) - 1);
}

}  // namespace rdmalab
