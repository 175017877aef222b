// SPDX-License-Identifier: GPL-2.0
// Dumps of several messages, while objects come and go between them.

#include "guest/matchers.h"
#include "lib/raw.h"
#include "lib/verbs.h"

namespace rdmalab::test {
namespace {

using LongDump = OnFabric;
RUN_ON_FABRICS(LongDump, "roce", "iwarp");

// Makes `count` objects, and destroys one early one after each message.
template <typename Make>
void expect_survivors_once(const nldev::Kind& kind, bool raw, size_t count, Make make) {
  std::vector<decltype(make())> objects(count);
  for (auto& object : objects) object = make();
  size_t next = 0;

  const nldev::Reply reply = nldev::objects(nldev::device(device_name()), kind, raw, {},
                                            [&] { objects.at(next++).reset(); });

  ASSERT_THAT(Errno{reply.error}, Succeeds());
  EXPECT_GE(reply.messages, 3U) << kind.name;
  const std::multiset<uint64_t> seen = ids_in(reply, kind);
  std::vector<uint64_t> wrong;
  for (const uint64_t id : ids_in(dump(kind, raw), kind)) {
    if (seen.count(id) != 1) wrong.push_back(id);
  }
  EXPECT_THAT(wrong, testing::IsEmpty()) << kind.name;
  EXPECT_GE(seen.size(), count - next);
}

TEST_P(LongDump, RawHasEverySurvivorOnce) {
  const auto context = open_device();
  Resources resources(context.get());

  expect_survivors_once(nldev::kMr, true, 1500, [&] { return resources.new_mr(); });
  // The siw of Linux 5.4 cannot make so many in one context.
  if (fabric() == "iwarp") return;
  expect_survivors_once(nldev::kQp, true, 500, [&] { return resources.new_qp(); });
}

TEST_P(LongDump, OrdinaryHasEverySurvivorOnce) {
  const auto context = open_device();

  expect_survivors_once(nldev::kPd, false, 2500,
                        [&] { return Verb<ibv_pd>(made(ibv_alloc_pd(context.get()), "PD")); });
}

}  // namespace
}  // namespace rdmalab::test
