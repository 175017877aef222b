// SPDX-License-Identifier: GPL-2.0
// The RDMA core's netlink interface.
#pragma once

#include <map>
#include <optional>

#include "live/request.h"

namespace rdmalab::nldev {

// The payloads of a message or a nest, by attribute type.
struct Attributes : std::map<uint16_t, std::string> {
  // Of any width.
  uint64_t number(uint16_t type) const;
  std::string text(uint16_t type) const;
};

struct Device {
  uint32_t index;
  std::string name;
  uint64_t node_type;
};

// A kind of tracked object.
struct Kind {
  const char* name;
  unsigned command;
  unsigned raw_command;  // 0 if it has no raw form
  uint16_t table;
  uint16_t id;
};

extern const Kind kQp, kCq, kMr, kSrq, kPd, kCmId;

struct Reply {
  int error = 0;
  size_t messages = 0;
  std::vector<Attributes> entries;
};

netlink::Request request(unsigned command, unsigned flags, const Device& device);

std::vector<Device> devices();
// Throws if there is none of that name.
Device device(const std::string& name);

Attributes port(const Device& device, uint32_t number);

// Every object of a kind, or the one with `id`.
// `between` runs after each message of a dump, and may throw to end it.
Reply objects(const Device& device, const Kind& kind, bool raw, std::optional<uint32_t> id = {},
              const std::function<void()>& between = {});

}  // namespace rdmalab::nldev
