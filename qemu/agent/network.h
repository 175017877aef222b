// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <span>
#include <string>

namespace rdmalab::agent {

// Makes the link unless `kind` is empty, moves it to a new namespace unless `netns` is, brings it
// up, and gives it addresses such as "192.0.2.1/24". Returns when it has a carrier.
void add_link(const std::string& name, const std::string& kind, const std::string& netns,
              std::span<const std::string> addresses);
void rename_link(const std::string& from, const std::string& to);

// As "rdma link add". Returns when the device can be used.
void add_rdma_device(const std::string& name, const std::string& driver, const std::string& link);

}  // namespace rdmalab::agent
