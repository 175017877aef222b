// SPDX-License-Identifier: GPL-2.0
// "abi --kabi"

#include "modules/kabi.h"

#include "host/tool.h"

namespace rdmalab {
namespace {

using KabiFile = WithFolder;
using LabKabi = WithFolder;
using SlowKabi = WithFolder;
using testing::ElementsAre;

TEST_F(KabiFile, HasCrcsOrNamesInAFileOrAFolder) {
  const Kabi crcs =
      read_kabi(write("symvers", "0x0a0b0c0d\tib_a\tdrivers/ib-core\tEXPORT_SYMBOL\t\r\n"));
  write("folder/ib_b", "#4-\n0x00000001\tib_b\tvmlinux\tEXPORT_SYMBOL_GPL\n");

  EXPECT_EQ(crcs.crcs.at("ib_a"), 0x0a0b0c0dU);
  EXPECT_EQ(crcs.modules.at("ib_a"), "ib_core");
  EXPECT_EQ(read_kabi(folder / "folder").crcs.at("ib_b"), 1U);
  EXPECT_THAT(
      read_kabi(write("list", "\xef\xbb\xbf[stablelist]\r\n\tib_a\r\n\r\n\tib_b # why")).names,
      ElementsAre("ib_a", "ib_b"));
}

TEST_F(KabiFile, IsRefusedWithItsCause) {
  const auto cause = [&](const char* text) {
    return error_of([&] { read_kabi(write("file", text)); });
  };

  EXPECT_THAT(cause("# nothing\n"), HasSubstr("it names no symbol"));
  EXPECT_THAT(cause("CONFIG_X=y\n"), HasSubstr("\"CONFIG_X=y\" is neither a symbol nor"));
  EXPECT_THAT(cause("0x1\tib_a\tvmlinux\nib_b\n"), HasSubstr("some of its symbols have a CRC"));
}

TEST_F(KabiFile, CaveatIsOfTheCompilerAndNotOfModversions) {
  const Kabi kabi = read_kabi(write("file", "0x1\ta\tvmlinux\n"));

  EXPECT_EQ(compare_with_vendor({}, kabi, {}).abi.caveat, "");
  EXPECT_THAT(compare_with_vendor({}, kabi, {{"CONFIG_CC_IS_CLANG", "y"}}).abi.caveat,
              HasSubstr("compiled with clang"));
}

TEST_F(LabKabi, SetIsComparedWithTheVendorsCrcs) {
  const fs::path own = kernel_named("6.1").headers / "Module.symvers";
  const fs::path other = write("other",
                               "0x1\trdma_connect\tcore/rdma_cm\n0x1\trdma_gone\tcore/rdma_cm\n"
                               "0x1\tprintk\tvmlinux\n");

  const Output changed = lab({"abi", "--kabi", other});

  EXPECT_THAT(lab({"abi", "--kabi", own}), ExitsWith(0));
  EXPECT_THAT(lab({"abi", "--kabi", write("none", "printk\n")}),
              FailsSaying(kExitLabError, "nothing was compared"));
  EXPECT_THAT(changed, ExitsWith(kExitFailed));
  EXPECT_THAT(changed.out, HasSubstr("have 2 of the 3 symbols"));
  EXPECT_THAT(changed.out,
              HasSubstr("removed: 1\n  rdma_gone\nexports changed: 1\n  rdma_connect\n"));
}

TEST_F(LabKabi, KernelWithoutCrcsIsNoPass) {
  const Output output = in_guest(
      "echo CONFIG_MODULES=y >/tmp/config; "
      "mount --bind /tmp/config /lib/modules/$(uname -r)/build/.config; "
      "./rdmalab abi -k running --from $(dirname $(modinfo -n ib_core))",
      {"--stock"}, tool().parent_path());

  EXPECT_THAT(output, FailsSaying(kExitLabError, "no CRC was compared"));
}

TEST_F(SlowKabi, OnlyAStableSymbolMustKeepItsCrc) {
  const auto unshimmed = [&](const char* list) {
    return lab({"abi", "--without", "core-client-filter-abi", "--kabi", write("list", list)});
  };

  EXPECT_THAT(unshimmed("ib_event_msg\n"), ExitsWith(0));
  EXPECT_THAT(unshimmed("ib_event_msg\nib_register_client\n").out,
              HasSubstr("exports changed: 1\n  ib_register_client\n"));
}

}  // namespace
}  // namespace rdmalab
