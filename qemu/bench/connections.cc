// SPDX-License-Identifier: GPL-2.0
// What the features cost a connection.

#include "bench/benchmarks.h"
#include "lib/cm.h"

namespace rdmalab::bench {
namespace {

using namespace test;

constexpr int kConnections = 50;
constexpr int kMessages = 2000;

double milliseconds_to_connect(std::optional<unsigned> sl) {
  Listener server;
  const auto once = [&] {
    CmId client;
    if (sl) client.set_service_level(*sl).check("set the SL");
    connect(client, server);
  };
  once();
  return milliseconds_for([&] {
           for (int i = 0; i < kConnections; ++i) once();
         }) /
         kConnections;
}

// Without sleeping, which a clock of instructions would count as work.
void poll_once(const Resources& resources) {
  ibv_wc completion{};
  while (ibv_poll_cq(resources.cq(), 1, &completion) == 0) sched_yield();
  if (completion.status != IBV_WC_SUCCESS) throw Error("a request failed");
}

double milliseconds_to_send(uint32_t size) {
  Connection link;
  return milliseconds_for([&] {
           for (int i = 0; i < kMessages; ++i) {
             link.passive->resources().post_receive(link.passive->qp());
             link.active.resources().post_send(link.active.qp(), size);
             poll_once(link.active.resources());
             poll_once(link.passive->resources());
           }
         }) /
         kMessages;
}

}  // namespace

void connections() {
  test::report_sample("connections", "1/s", 1000 / milliseconds_to_connect(std::nullopt));
  if (!is_stock())
    test::report_sample("connections with an SL", "1/s", 1000 / milliseconds_to_connect(5));
}

// In this guest a millisecond is a million instructions.
void instructions() {
  constexpr double kMillion = 1e6;
  test::report_sample("a connection", "instructions",
                      kMillion * milliseconds_to_connect(std::nullopt));
  if (!is_stock())
    test::report_sample("a connection with an SL", "instructions",
                        kMillion * milliseconds_to_connect(5));
  test::report_sample("a send of 64 bytes", "instructions", kMillion * milliseconds_to_send(64));
  test::report_sample("a send of 8 KiB", "instructions", kMillion * milliseconds_to_send(8192));
}

}  // namespace rdmalab::bench
