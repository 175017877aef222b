// SPDX-License-Identifier: GPL-2.0
// A broken peer.

#include <cmath>

#include "base/error.h"
#include "disturbance/edit.h"
#include "disturbance/operands.h"

namespace rdmalab {
namespace {

constexpr size_t kBthBytes = 12, kMadStart = kBthBytes + 8;
// Past so many bytes, a packet that is no MAD has little but its payload.
constexpr size_t kLongestHeaders = 96;
// Flags are mostly within so many bytes of the start of a header.
constexpr size_t kFlagBytes = 12;

const SampleNames& packet_names() {
  static const SampleNames kNames = [] {
    const std::string both =
        "send-first send-middle send-last send-last-imm send send-imm write-first write-middle "
        "write-last write-last-imm write write-imm";
    SampleNames names = {{LAB_PACKET_TCP, "tcp"}};
    add_names(names, 0, "rc-",
              both +
                  " read response-first response-middle response-last response ack atomic-ack "
                  "compare-swap fetch-add - send-last-inv send-inv");
    add_names(names, 0x20, "uc-", both);
    add_names(names, 0x64, "ud-", "send send-imm");
    add_names(names, LAB_PACKET_MAD(0x07U, 0x10U), "cm-",
              "req mra rej rep rtu dreq drep sidr-req sidr-rep");
    add_names(names, LAB_PACKET_MAD(0x03U, 0x35U), "sa-", "path - - multicast");
    return names;
  }();
  return kNames;
}

Effect peer_effect(const Disturbance& one) {
  Disturbance plain = one;
  if (one.action == "reset") plain.action = "cut=0";
  Effect effect = edit_effect(plain, LAB_KEY_PACKET, packet_names(), "packet");
  const bool is_stream = effect.step.key == (LAB_KEY_PACKET | LAB_PACKET_TCP);
  if (is_stream && effect.step.action != LAB_CUT && effect.step.action != LAB_ALTER)
    throw Error("TCP would hide that; a stream takes cut=SIZE, reset or OFFSET=HEX");
  if (one.action != "reset") return effect;
  if (!is_stream) throw Error("only tcp can be reset");
  effect.step.action = LAB_RESET;
  effect.sentence = fmt::format("a reset takes the place of the {} tcp packet", ordinal(one.nth));
  return effect;
}

void propose_field(const Trace::Sample& packet, const NumberField& field, double weight,
                   const Propose& propose) {
  for (const std::string& action : boundaries_of(packet.bytes, field)) {
    propose({&kBrokenPeer, name_in(packet_names(), packet.number), packet.nth, action}, weight);
    weight *= 0.8;
  }
}

void propose_blindly(const Trace::Sample& packet, const Propose& propose) {
  const std::string name = name_in(packet_names(), packet.number);
  const bool is_stream = packet.number == LAB_PACKET_TCP, is_mad = packet.number > LAB_PACKET_TCP;
  const double weight = (0.08 + 0.42 * packet.closeness) / std::sqrt(packet.nth);
  const size_t start = is_stream ? 0 : kBthBytes;
  Strings whole = words(is_stream ? "reset cut=0" : "drop repeat delay");
  for (const size_t size : {start + 4, (start + packet.size) / 2, size_t{packet.size} - 4}) {
    if (size > start && size < packet.size) whole.push_back(fmt::format("cut={}", size));
  }
  for (const std::string& action : whole) propose({&kBrokenPeer, name, packet.nth, action}, weight);
  if (name.ends_with("-middle") || (packet.closeness == 0 && packet.nth > 2)) return;

  const size_t end = std::min(packet.bytes.size(), is_mad ? packet.bytes.size() : kLongestHeaders);
  for (size_t at = is_mad ? kMadStart : start; at + 4 <= end; at += 4) {
    // What is zero is mostly reserved.
    const bool is_used = packet.bytes.substr(at, 4) != std::string(4, '\0');
    propose_field(packet, {at, 4, true}, weight * (is_used ? 0.6 : 0.1), propose);
    for (size_t i = at; i < at + 4 && is_used; ++i)
      propose_field(packet, {i, 1, true}, weight * 0.1, propose);
  }
}

// An extreme in a byte of flags would mostly be refused for one of its other bits.
void propose_flags(const Trace::Sample& packet, double weight, const Propose& propose) {
  const size_t start = packet.number == LAB_PACKET_TCP ? 0 : kBthBytes;
  for (size_t at = start; at < std::min(start + kFlagBytes, packet.bytes.size()); ++at) {
    for (unsigned bit = 1; bit <= UINT8_MAX; bit <<= 1) {
      propose({&kBrokenPeer, name_in(packet_names(), packet.number), packet.nth,
               alteration({at, 1, true}, static_cast<uint8_t>(packet.bytes[at]) ^ bit)},
              weight / std::sqrt(packet.nth));
    }
  }
}

void propose_packets(const Survey& survey, const Propose& propose) {
  propose_operands(
      survey, true, [&](const Trace::Sample& packet, const std::string& action, double weight) {
        propose({&kBrokenPeer, name_in(packet_names(), packet.number), packet.nth, action}, weight);
      });
  const bool tests_flags = mentions(survey.changed_text, "[a-z0-9_)] &( |$)");
  // A worker may come to a packet only after the next has arrived, so closeness is less sure.
  const auto read = packets_read_beside_change(survey);
  for (const Trace::Sample& sample : survey.trace.samples) {
    if (!sample.is_packet) continue;
    propose_blindly(sample, propose);
    const double weight = read.contains(&sample) ? 2 : sample.closeness * sample.closeness / 2;
    if (tests_flags && weight > 0) propose_flags(sample, weight, propose);
  }
}

}  // namespace

const DisturbanceKind kBrokenPeer = {
    "tamper",
    "PACKET:N:EDIT",
    "Drop, repeat, delay, cut or alter the Nth such packet",
    "_to_cpu|ntoh|len(gth)?\\b|size\\b|overflow|hdr|recv|pkt|skb|msg|EPROTO|peer",
    "malformed|malicious|crafted|peer|\\bwire|remote",
    peer_effect,
    propose_packets};

}  // namespace rdmalab
