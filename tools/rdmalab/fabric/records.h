// SPDX-License-Identifier: GPL-2.0
// The syntax of a topology file. A GUID is 0 where the file gives none.
#pragma once

#include "fabric/cable_kind.h"

namespace rdmalab {

struct PortRecord {
  size_t line = 0;
  unsigned number = 0;
  uint64_t guid = 0;
  std::string peer = {};
  unsigned peer_port = 0;
  uint64_t peer_guid = 0;
  CableKind kind = {};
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

// Errors begin with `file` and the line, and so do the `notes` on what it passes over.
std::vector<NodeRecord> parse_records(const std::string& file, std::string_view text,
                                      Strings& notes);

// In hexadecimal, with or without "0x". Zero if `text` is none.
uint64_t parse_guid(std::string_view text);

}  // namespace rdmalab
