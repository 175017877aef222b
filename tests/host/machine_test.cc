// SPDX-License-Identifier: GPL-2.0
// The parts of a guest that users choose: its root, disks, CPUs and configuration.

#include "host/tool.h"

namespace rdmalab {
namespace {

using MachineInput = WithFolder;
using LabMachine = WithFolder;
using SlowConfig = WithFolder;

TEST_F(MachineInput, IsRefusedWithItsCause) {
  write("good.config", "CONFIG_RDS=m\n");
  write("bad.config", "RDS=m\n");
  write("unset.config", "CONFIG_RDS=m\n#CONFIG_VETH is not set\n");
  write("empty", "");
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"--root none", "no such folder"},
           {"--root .", "no root file system"},
           {"--root debian:--help", "name a suite of Debian"},
           {"--disk 0", "from 1M to 1024G"},
           {"--disk 99999999999999999999G", "from 1M to 1024G"},
           {"--disk none.img", "name an image"},
           {"--disk /dev/null", "regular file"},
           {"--disk empty", "it is empty"},
           {"--disk 1 --disk 1 --disk 1 --disk 1 --disk 1 --rw .", "the limit is 5"},
           {"--cpus 0", "--cpus"},
           {"--config good.config", "6.1 comes finished"},
           {"--config bad.config", "\"RDS=m\" is not of the form"},
           {"--config unset.config", "with plain spaces"},
           {"--config empty", "sets no option"},
           {"--qemu-arg -netdev", "route out"},
           {"--qemu-arg --nic", "route out"}}) {
    EXPECT_THAT(in_guest("true", words(options), folder), FailsSaying(kExitLabError, cause));
  }
}

TEST_F(MachineInput, ConfigIsReadAsEditorsSaveIt) {
  EXPECT_EQ(read_config_file(
                write("a", "\xef\xbb\xbf# Mine\r\n  CONFIG_A=y \r\n\r\n# CONFIG_B is not set")),
            (Config{{"CONFIG_A", "y"}, {"CONFIG_B", "n"}}));
}

using SlowMachine = LabMachine;

TEST_F(LabMachine, EveryGuestHasItsConfigurationAndModuleTree) {
  EXPECT_THAT(
      in_guest(
          "grep ^CONFIG_INFINIBAND= /boot/config-$(uname -r); ! touch /boot/x /lib/x; "
          "find /lib/modules/$(uname -r)/kernel/drivers/infiniband -name ib_srp.ko -printf %f"),
      Prints("CONFIG_INFINIBAND=m\nib_srp.ko"));
}

TEST_F(LabMachine, WritesToAnOverlayEndWithTheGuest) {
  write("mine", "old");

  EXPECT_THAT(
      in_guest(
          "echo new >mine; echo new >/etc/rdmalab-test; mkdir /var/x; cat mine /etc/rdmalab-test; "
          "cmp $(find /lib/modules/*/kernel -name rdma_rxe.ko) $(modinfo -n rdma_rxe)",
          {"--overlay"}, folder),
      Prints("new\nnew\n"));

  EXPECT_EQ(read_file(folder / "mine"), "old");
  EXPECT_FALSE(fs::exists("/etc/rdmalab-test"));
}

TEST_F(SlowMachine, DisksComeInOrderAndScratchOnesBlank) {
  const std::string script =
      "for d in $RDMALAB_DISKS; do blockdev --getsize64 $d; done; cmp -n 512 $RDMALAB_DISK "
      "/dev/zero; "
      "echo used >$RDMALAB_DISK; sync $RDMALAB_DISK";
  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(in_guest(script, {"--disk", "2M", "--disk", "1G"}),
                Prints("2097152\n1073741824\n"));
}

TEST_F(SlowMachine, OnlyARunWritesToAnImage) {
  const fs::path image = write("disk,1.img", "old" + std::string(4093, '\0'));
  const fs::path program = write("test",
                                 "#!/bin/sh\nhead -c 3 $RDMALAB_DISK | grep old && printf new "
                                 ">$RDMALAB_DISK; sync $RDMALAB_DISK");
  fs::permissions(program, fs::perms::owner_all);

  EXPECT_THAT(lab({"test", "--disk", image, "--suite", program}), ExitsWith(0));
  EXPECT_THAT(read_file(image), testing::StartsWith("old"));
  EXPECT_THAT(lab({"run", "--disk", image, "--", program}), Prints("old\n"));
  EXPECT_THAT(read_file(image), testing::StartsWith("new"));
}

TEST_F(LabMachine, WriteToAReadOnlyImageFails) {
  const fs::path image = write("disk.img", "old" + std::string(4093, '\0'));
  fs::permissions(image, fs::perms::owner_read);
  Command run = script_command("head -c 3 $RDMALAB_DISK; printf new >$RDMALAB_DISK || echo refused",
                               {"--disk", image}, folder);
  // Otherwise root may write to any file.
  if (geteuid() == 0)
    run.argv.insert(run.argv.begin(),
                    {"setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"});

  EXPECT_THAT(capture(run), Prints("oldrefused\n"));
}

TEST_F(LabMachine, ImageHasWhatWasWrittenWithoutASync) {
  const fs::path image = write("disk.img", std::string(4096, '\0'));

  // The last close of a device would flush it.
  EXPECT_THAT(in_guest("exec 3>$RDMALAB_DISK; sleep 1000 & printf new >&3", {"--disk", image}),
              ExitsWith(0));

  EXPECT_THAT(read_file(image), testing::StartsWith("new"));
}

TEST_F(SlowMachine, HasTheCpusAndDevicesThatAreAskedFor) {
  EXPECT_THAT(in_guest("nproc; grep -lx 0x0004 /sys/bus/virtio/devices/*/device | wc -l",
                       {"--cpus", "3", "--qemu-arg", "-device virtio-rng-device"}),
              Prints("3\n1\n"));
  EXPECT_THAT(in_guest("true", {"--qemu-arg", "-nonsense"}),
              FailsSaying(kExitLabError, "-nonsense"));
}

// After popf, QEMU 7.2 computes the flags of cmpxchg16b from the wrong operands.
TEST_F(LabMachine, EmulatedCpuRunsV2CodeAndOnlyTheKernelLacksCmpxchg16b) {
  if (kAmd64.is_foreign()) GTEST_SKIP() << "this is of x86-64";
  Command command = script_command(
      "grep -ow -m1 -e cx8 -e cx16 /proc/cpuinfo; /lib64/ld-linux-x86-64.so.2 --help | grep -c "
      "'x86-64-v2 (supported'",
      {}, folder);
  command.env["RDMALAB_ACCEL"] = "tcg";

  EXPECT_THAT(capture(command), Prints("cx8\n1\n"));
}

TEST_F(SlowMachine, OurProgramsRunOnAnotherDebian) {
  const Strings root = {"--root", "debian:trixie", "--package", "hello"};
  write("mine", "here\n");
  Strings test = {"test", "--filter", "RejectData.*"};
  append(test, root);

  EXPECT_THAT(
      in_guest(". /etc/os-release; echo $VERSION_CODENAME; hello; cat mine; ! touch /etc/x; "
               "ibv_devices | grep -c rxe0; rdmalab clients | grep -qw uverbs; modprobe ib_srp",
               root, folder),
      Prints("trixie\nHello, world!\nhere\n1\n"));
  EXPECT_THAT(lab(test), ExitsWith(0));
}

TEST_F(SlowMachine, OurProgramsRunOnARootWithNoLibrary) {
  fs::create_directories(folder / "root/bin");

  EXPECT_THAT(lab({"run", "--root", folder / "root", "--", "rdmalab", "--version"}),
              Prints("rdmalab " RDMALAB_VERSION "\n"));
  EXPECT_THAT(lab({"test", "--root", folder / "root", "--filter", "RawDump.*Cq*"}), ExitsWith(0));
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator(folder / "root"), {}), 1);
}

TEST_F(SlowConfig, CompiledKernelGetsTheOptionsAndADisk) {
  const std::string rds = write("rds.config", "CONFIG_RDS=m\n");

  EXPECT_THAT(in_guest("true", {"-k", "5.10", "--config", write("bad", "CONFIG_NONE_SUCH=y\n")}),
              FailsSaying(kExitLabError, "CONFIG_NONE_SUCH=y"));
  EXPECT_THAT(in_guest("modprobe rds; blockdev --getsize64 $RDMALAB_DISK",
                       {"-k", "5.10", "--config", rds, "--disk", "1M"}),
              Prints("1048576\n"));
}

}  // namespace
}  // namespace rdmalab
