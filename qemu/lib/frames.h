// SPDX-License-Identifier: GPL-2.0
// RoCE frames, as a capture has them.
#pragma once

#include <optional>
#include <string_view>

namespace rdmalab::test {

struct RoceFrame {
  unsigned sender = 0;  // the last byte of its IPv4 address
  int priority = -1;    // if it is not tagged
  unsigned opcode = 0;
  unsigned qpn = 0;
  std::string_view payload = {};  // from the end of the BTH

  bool is_management() const { return qpn == 1; }
};

// Opcodes of the BTH
enum : unsigned {
  kSendOnly = 0x04,
  kReadRequest = 0x0c,
  kReadResponseOnly = 0x10,
  kAcknowledge = 0x11,
  kDatagram = 0x64
};

inline unsigned big_endian(std::string_view bytes) {
  unsigned value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

inline std::optional<RoceFrame> parse_roce(std::string_view frame) {
  const auto number = [&](size_t at, size_t size) { return big_endian(frame.substr(at, size)); };
  constexpr size_t kShortest = 14 + 20 + 8 + 12 + 4;
  if (frame.size() < kShortest) return std::nullopt;
  const bool tagged = number(12, 2) == 0x8100;
  const size_t ip = tagged ? 18 : 14;
  const size_t bth = ip + 28;
  if (number(ip - 2, 2) != 0x0800 || number(ip + 9, 1) != 17 || number(ip + 22, 2) != 4791)
    return std::nullopt;
  return RoceFrame{number(ip + 15, 1), tagged ? static_cast<int>(number(14, 1) >> 5) : -1,
                   number(bth, 1), number(bth + 5, 3), frame.substr(bth + 12)};
}

}  // namespace rdmalab::test
