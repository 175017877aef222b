// SPDX-License-Identifier: GPL-2.0
#include "guest/matchers.h"
#include "lib/verbs.h"

namespace rdmalab::test {
namespace {

using SiwQuery = OnFabric;
RUN_ON_FABRICS(SiwQuery, "iwarp");

TEST_P(SiwQuery, ShowsNothingOfTheKernelsHeap) {
  const auto context = open_device();
  const Resources resources(context.get());
  const auto qp = resources.new_qp();

  // siw ignores a Q_Key, but the query's buffer is likely to be the one that carried it.
  for (int round = 0; round < 50; ++round) {
    ibv_qp_attr change{};
    change.qkey = 0x12345678;
    ASSERT_EQ(ibv_modify_qp(qp.get(), &change, IBV_QP_QKEY), 0);

    ASSERT_EQ(query_qp(qp.get()).qkey, 0U);
  }
}

}  // namespace
}  // namespace rdmalab::test
