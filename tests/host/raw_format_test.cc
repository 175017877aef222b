// SPDX-License-Identifier: GPL-2.0
// Saved dumps must stay readable, so the layout of version 1 is pinned here.

#include <gtest/gtest.h>
#include <rdma/rdma_raw_dump.h>

namespace {

template <typename Record>
void expect_layout(size_t size) {
  EXPECT_EQ(sizeof(Record), size);
  EXPECT_TRUE(std::has_unique_object_representations_v<Record>)
      << "hidden padding in a record of " << size;
}

TEST(RawFormat, SizesAreThoseOfVersionOne) {
  expect_layout<rdma_raw_hdr>(16);
  expect_layout<rdma_raw_cq>(40);
  expect_layout<rdma_raw_mr>(56);
  expect_layout<rdma_raw_srq>(48);
  expect_layout<rdma_raw_qp>(72);
  expect_layout<rdma_raw_rxe_qp>(200);
  expect_layout<rdma_raw_siw_qp>(176);
}

TEST(RawFormat, FieldsKeepTheirPlaces) {
  EXPECT_EQ(offsetof(rdma_raw_hdr, id), 8U);
  EXPECT_EQ(offsetof(rdma_raw_mr, rkey), 36U);
  EXPECT_EQ(offsetof(rdma_raw_qp, state), 65U);
  EXPECT_EQ(offsetof(rdma_raw_rxe_qp, av.sl), 119U);
  EXPECT_EQ(offsetof(rdma_raw_rxe_qp, req_psn), 140U);
  EXPECT_EQ(offsetof(rdma_raw_rxe_qp, resp_psn), 172U);
  EXPECT_EQ(offsetof(rdma_raw_siw_qp, flags), 140U);
}

}  // namespace
