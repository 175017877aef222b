// SPDX-License-Identifier: GPL-2.0
// What the agent does for each request of protocol.h.
#pragma once

#include "agent/port.h"

namespace rdmalab::agent {

// fuse.cc: `device` is a /dev/fuse that has been mounted.
void relay_fuse(Fd device, Port port);

// job.cc
int run_job(const protocol::Run& job, Port& port);
// Starts the command with its output in the file `log`, and leaves it running.
pid_t start_daemon(const protocol::Run& job, const fs::path& log);

// log.cc: serves the log's port, and never returns.
void serve_log(Port& port);

// mounts.cc
void mount_kernel_filesystems();
void mount_host(const protocol::MountHost& view, const std::string& links);

// network.cc
bool add_link(const protocol::AddLink& link);
void serve(const protocol::RenameLink& request);
void serve(const protocol::AddDevice& device);

// teardown.cc
void tear_down(const protocol::TearDown& request, const std::string& mounts, Port& port);

}  // namespace rdmalab::agent
