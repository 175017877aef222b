// SPDX-License-Identifier: GPL-2.0
// What a program can see of the kernel, as text without the values that differ from run to run.
#pragma once

#include <regex>
#include <set>

#include "lib/frames.h"
#include "lib/vlan.h"
#include "live/nldev.h"

namespace rdmalab::test {

inline std::string in_hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return text;
}

// The headers of a RoCE or iWARP frame. Empty for any other, and for TCP on `ignored_port`.
inline std::string describe_frame(std::string_view frame, unsigned ignored_port) {
  const auto number = [&](size_t at, size_t size) { return big_endian(frame.substr(at, size)); };
  const bool tagged = number(12, 2) == 0x8100;
  const size_t ip = tagged ? 18 : 14;
  if (number(ip - 2, 2) != 0x0800) return {};
  const std::string outer = fmt::format(
      "{} tos={} ttl={} df={}",
      tagged ? fmt::format("vlan={} priority={}", number(14, 2) & 0xfff, number(14, 1) >> 5)
             : "untagged",
      number(ip + 1, 1), number(ip + 8, 1), number(ip + 6, 1) >> 6);
  if (const auto roce = parse_roce(frame)) {
    // After the DETH come a MAD's class and method, and 12 bytes later its attribute.
    const std::string mad = roce->is_management() ? in_hex(roce->payload.substr(8, 4)) + "/" +
                                                        in_hex(roce->payload.substr(24, 2))
                                                  : "none";
    return fmt::format("{} length={} bth={} ack={} mad={}", outer, number(ip + 2, 2),
                       in_hex(frame.substr(ip + 28, 4)), number(ip + 36, 1), mad);
  }
  const size_t tcp = ip + 20;
  if (number(ip + 9, 1) != IPPROTO_TCP || number(tcp, 2) == ignored_port ||
      number(tcp + 2, 2) == ignored_port) {
    return {};
  }
  const std::string_view data = frame.substr(tcp + 4 * (number(tcp + 12, 1) >> 4));
  if (data.starts_with("MPA ID")) return fmt::format("{} mpa={}", outer, in_hex(data));
  // A line for each FPDU, since TCP joins them as it pleases. Each has a length, padding and a CRC.
  Strings fpdus;
  for (size_t at = frame.size() - data.size(); at + 4 <= frame.size();
       at += (number(at, 2) + 5) / 4 * 4 + 4)
    fpdus.push_back(fmt::format("{} mpa={}", outer, in_hex(frame.substr(at, 4))));
  return join(fpdus, "\n");
}

// The frames that a device sends: from lab0, or on InfiniBand from the fabric's tracepoint.
class FrameLog {
 public:
  FrameLog(std::string device, unsigned ignored_port)
      : device_(std::move(device)), ignored_port_(ignored_port) {
    if (fabric() != "ib") {
      tap_.emplace();
      return;
    }
    fs::create_directory(trace_);
    write_file(trace_ / "events/rdmasim_ib/simib_xmit/enable", "1");
  }

  // Each kind once, since the last call. IPoIB and the subnet manager are left out.
  std::set<std::string> take(const std::set<uint32_t>& qps) {
    std::set<std::string> kinds;
    for (std::string frame; tap_ && !(frame = tap_->next()).empty();)
      std::ranges::copy(lines(describe_frame(frame, ignored_port_)),
                        std::inserter(kinds, kinds.end()));
    if (tap_) return kinds;

    // OpenSM numbers multicast groups in the order of their joins, and IPoIB joins when it pleases.
    const std::regex group("dlid=0x[c-f][0-9a-f]{3}");
    for (const std::string& line : lines(read_file(trace_ / "trace"))) {
      const auto is_from = [&](uint32_t qp) { return contains(line, fmt::format(" qp={} ", qp)); };
      if (contains(line, "device=" + device_ + " ") &&
          (contains(line, " class=0x7 ") || std::ranges::any_of(qps, is_from))) {
        kinds.insert(std::regex_replace(line.substr(line.find("class=")), group, "dlid=group"));
      }
    }
    write_file(trace_ / "trace", "");
    return kinds;
  }

 private:
  std::string device_;
  unsigned ignored_port_;
  std::optional<Tap> tap_;
  fs::path trace_ = "/sys/kernel/tracing/instances/" + device_;
};

// Every attribute of an entry of an ordinary dump, by its number.
inline std::string describe_entry(const nldev::Attributes& entry) {
  static const std::set<unsigned> kRandom = {
      RDMA_NLDEV_ATTR_RES_PID,      RDMA_NLDEV_ATTR_RES_SQ_PSN,        RDMA_NLDEV_ATTR_RES_RQ_PSN,
      RDMA_NLDEV_ATTR_RES_LKEY,     RDMA_NLDEV_ATTR_RES_RKEY,          RDMA_NLDEV_ATTR_RES_SRC_ADDR,
      RDMA_NLDEV_ATTR_RES_DST_ADDR, RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY};
  // The kernel's own PDs count address handles, which IPoIB and the MAD layer make at any time.
  const bool busy =
      entry.contains(RDMA_NLDEV_ATTR_RES_KERN_NAME) && entry.contains(RDMA_NLDEV_ATTR_RES_PDN);
  std::string text;
  for (const auto& [type, value] : entry) {
    const bool varies = kRandom.contains(type) || (busy && type == RDMA_NLDEV_ATTR_RES_USECNT);
    text += fmt::format(" {}={}", type, varies ? "any" : in_hex(value));
  }
  return text;
}

}  // namespace rdmalab::test
