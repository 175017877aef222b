// SPDX-License-Identifier: GPL-2.0
// Which of the RDMA core's clients serves which device.
#pragma once

#include "base/json.h"
#include "base/text.h"

namespace rdmalab {

inline constexpr const char* kClientsFile = "/sys/kernel/debug/ib_core/clients";

// What came of offering each device to each client, as "clients --json" has it.
Json parse_clients(const std::string& text);

// Devices down, clients across.
std::vector<Strings> clients_table(const Json& decisions);

}  // namespace rdmalab
