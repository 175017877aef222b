// SPDX-License-Identifier: GPL-2.0
// The syntax of ibnetdiscover's output.
#pragma once

#include "util/text.h"

namespace rdmalab {

// A GUID is 0 where the file gives none.
struct PortRecord {
  size_t line = 0;
  unsigned number = 0;
  uint64_t guid = 0;
  std::string peer = {};
  unsigned peer_port = 0;
  uint64_t peer_guid = 0;
};

struct NodeRecord {
  size_t line = 0;
  bool is_switch = false;
  unsigned port_count = 0;
  std::string id = {};  // by which others name it
  std::string description = {};
  uint64_t guid = 0;
  uint64_t system_guid = 0;
  std::vector<PortRecord> ports = {};
};

// Errors begin with `file` and the line.
std::vector<NodeRecord> parse_records(const std::string& file, std::string_view text);

}  // namespace rdmalab
