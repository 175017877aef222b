// SPDX-License-Identifier: GPL-2.0
#include "guest/matchers.h"
#include "lib/verbs.h"

namespace rdmalab::test {
namespace {

using SiwMmap = OnFabric;
RUN_ON_FABRICS(SiwMmap, "iwarp");

TEST_P(SiwMmap, ContextMakesQueuesPastTheKeyThatMeansFailure) {
  if (!contains(read_file("/proc/kallsyms"), "rdma_user_mmap_entry_insert_range"))
    GTEST_SKIP() << "this kernel's siw chooses its mmap offsets itself";
  const auto context = open_device();

  // Each takes one page, so that none can lie across the key.
  std::vector<Verb<ibv_cq>> cqs;
  for (int i = 0; i < 200; ++i) {
    cqs.emplace_back(ibv_create_cq(context.get(), 1, nullptr, nullptr, 0));
    ASSERT_TRUE(cqs.back()) << "CQ " << i << " was refused";
  }
}

}  // namespace
}  // namespace rdmalab::test
