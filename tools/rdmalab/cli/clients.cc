// SPDX-License-Identifier: GPL-2.0
#include "live/clients.h"
#include "base/files.h"
#include "cli/commands.h"
#include "report/table.h"

namespace rdmalab::cli {
namespace {

int show_clients(bool json) {
  if (access(kClientsFile, R_OK) != 0) {
    if (errno == EACCES) throw Error("only root may read {}", kClientsFile);
    throw Error(
        "there is no {}; it takes debugfs and our ib_core. Try \"rdmalab run -- rdmalab clients\", "
        "or \"rdmalab load\" on a test machine",
        kClientsFile);
  }
  const Json decisions = parse_clients(read_file(kClientsFile));
  print(json, {{"clients", decisions}}, format_table(clients_table(decisions)));
  return 0;
}

}  // namespace

const Subcommand kClients = {"clients", "Show which client serves which device",
                             action_of<JsonOnly<show_clients>>};

}  // namespace rdmalab::cli
