// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "port.h"

namespace rdmalab::agent {

struct Job {
  fs::path folder;
  bool terminal = false;
  std::vector<std::string> variables;
  std::vector<std::string> arguments;
};

// Relays the command's input and output until it exits. Returns its status as a shell gives it.
int run_job(const Job& job, Port& port);
// Starts the command with its output in the file `log`, and leaves it running.
pid_t start_daemon(const Job& job, const fs::path& log);

}  // namespace rdmalab::agent
