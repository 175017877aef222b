// SPDX-License-Identifier: GPL-2.0
#include "inspect/clients.h"

#include "commands/commands.h"
#include "report/json.h"
#include "report/table.h"
#include "util/error.h"
#include "util/files.h"

namespace rdmalab::commands {

int clients(const Options& options) {
  if (access(kClientsFile, R_OK) != 0) {
    if (errno == EACCES) throw Error("only root may read {}", kClientsFile);
    throw Error(
        "there is no {}; it takes debugfs and our ib_core. Try \"rdmalab run -- rdmalab clients\", "
        "or "
        "\"rdmalab load\" on a test machine",
        kClientsFile);
  }
  const std::vector<ClientDecision> decisions = parse_clients(read_file(kClientsFile));
  Json list = Json::array();
  for (const ClientDecision& one : decisions) {
    list.push_back({{"device", one.device},
                    {"device_index", one.device_index},
                    {"client", one.client},
                    {"outcome", one.outcome},
                    {"error", one.error}});
  }
  fmt::print("{}", options.json ? json_document({{"clients", list}})
                                : format_table(clients_table(decisions)));
  return 0;
}

}  // namespace rdmalab::commands
