// SPDX-License-Identifier: GPL-2.0
#include "live/clients.h"

#include <cstring>

#include "base/error.h"

namespace rdmalab {

Json parse_clients(const std::string& text) {
  // The kernel writes these three in octal.
  const auto unescape = [](const std::string& name) {
    return replace_all(replace_all(replace_all(name, "\\011", "\t"), "\\012", "\n"), "\\134", "\\");
  };
  Json decisions = Json::array();
  for (const std::string& line : lines(text)) {
    const Strings field = split(line, '\t');
    if (field.size() < 5 || !parse_integer(field[0]) || !parse_integer(field[4]))
      throw Error("{} has a line that this rdmalab cannot read: {}", kClientsFile, line);
    decisions.push_back({{"device", unescape(field[1])},
                         {"device_index", std::stoll(field[0])},
                         {"client", unescape(field[2])},
                         {"outcome", field[3]},
                         {"error", std::stoi(field[4])}});
  }
  return decisions;
}

std::vector<Strings> clients_table(const Json& decisions) {
  Strings clients;
  std::map<std::pair<int64_t, std::string>, std::map<std::string, std::string>> cells;
  for (const Json& one : decisions) {
    const std::string client = one["client"];
    if (!contains(clients, client)) clients.push_back(client);
    std::string& cell = cells[{one["device_index"], one["device"]}][client] = one["outcome"];
    const char* error = strerrorname_np(-one["error"].get<int>());
    if (cell == "failed") cell += " " + (error != nullptr ? error : one["error"].dump());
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
