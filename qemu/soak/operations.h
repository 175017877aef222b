// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <random>

#include "lib/guest.h"

namespace rdmalab::soak {

// What an operation may depend on, so that a seed repeats it.
struct Turn {
  unsigned worker;
  std::mt19937 random;

  unsigned below(size_t limit) { return static_cast<unsigned>(random() % limit); }
  std::string bytes(size_t count) {
    std::string data(count, '\0');
    for (char& byte : data) byte = static_cast<char>(random());
    return data;
  }
};

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw Error("{}", otherwise);
}

// Each throws if it sees something wrong.

// traffic.cc
void connect_and_send(Turn& turn);
void reject(Turn& turn);
void write_map(Turn& turn);
void fail_link(Turn& turn);
void change_link_rate(Turn& turn);

// churn.cc
void dump(Turn& turn);
void churn_device(Turn& turn);
void churn_client(Turn& turn);
void reload_modules(Turn& turn);

// malformed.cc
void send_bad_netlink(Turn& turn);
void set_bad_options(Turn& turn);

}  // namespace rdmalab::soak
