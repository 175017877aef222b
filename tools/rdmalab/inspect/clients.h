// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

inline constexpr const char* kClientsFile = "/sys/kernel/debug/ib_core/clients";

// What came of offering a device to a client.
struct ClientDecision {
  int64_t device_index = 0;
  std::string device;
  std::string client;
  std::string outcome;  // attached, skipped, no-kverbs or failed
  int error = 0;        // of add(), negative
};

std::vector<ClientDecision> parse_clients(const std::string& text);
// Devices down, clients across.
std::vector<Strings> clients_table(const std::vector<ClientDecision>& decisions);
// "ENOMEM" for -12.
std::string error_name(int error);

}  // namespace rdmalab
