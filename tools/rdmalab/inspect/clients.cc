// SPDX-License-Identifier: GPL-2.0
#include "inspect/clients.h"

#include <cstring>
#include <map>

#include "util/error.h"

namespace rdmalab {
namespace {

// The kernel writes these three in octal.
std::string unescape(const std::string& name) {
  return replace_all(replace_all(replace_all(name, "\\011", "\t"), "\\012", "\n"), "\\134", "\\");
}

}  // namespace

std::string error_name(int error) {
  const char* name = strerrorname_np(-error);
  return name != nullptr ? name : std::to_string(error);
}

std::vector<ClientDecision> parse_clients(const std::string& text) {
  std::vector<ClientDecision> decisions;
  for (const std::string& line : lines(text)) {
    const Strings field = split(line, '\t');
    if (field.size() < 5 || !parse_integer(field[0]) || !parse_integer(field[4])) {
      throw Error("{} has a line that this rdmalab cannot read: {}", kClientsFile, line);
    }
    decisions.push_back({*parse_integer(field[0]), unescape(field[1]), unescape(field[2]), field[3],
                         static_cast<int>(*parse_integer(field[4]))});
  }
  return decisions;
}

std::vector<Strings> clients_table(const std::vector<ClientDecision>& decisions) {
  Strings clients;
  std::map<std::pair<int64_t, std::string>, std::map<std::string, std::string>> cells;
  for (const ClientDecision& one : decisions) {
    if (!contains(clients, one.client)) clients.push_back(one.client);
    cells[{one.device_index, one.device}][one.client] =
        one.outcome == "failed" ? "failed " + error_name(one.error) : one.outcome;
  }
  std::vector<Strings> rows = {{"device"}};
  append(rows[0], clients);
  for (auto& [device, outcomes] : cells) {
    rows.push_back({device.second});
    for (const std::string& client : clients)
      rows.back().push_back(outcomes.contains(client) ? outcomes[client] : "-");
  }
  return rows;
}

}  // namespace rdmalab
