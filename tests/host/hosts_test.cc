// SPDX-License-Identifier: GPL-2.0
// Other machines than this one: fresh roots, with and without Debian's tools.

#include "host/tool.h"

namespace rdmalab {
namespace {

using Mirror = WithFolder;

TEST_F(Mirror, IsTheUsersIfNamed) {
  const auto with = [&](const std::string& url) {
    Command command = tool_command({"abi"});
    command.env = {{"RDMALAB_MIRROR", url}, {"XDG_CACHE_HOME", scratch.path()}};
    return capture(command);
  };

  EXPECT_THAT(with("file:" + scratch.path().string() + "/empty/"),
              FailsSaying(kExitLabError, "/empty bookworm"));
  EXPECT_THAT(with("file:/a b"), FailsSaying(kExitLabError, "the URL of a Debian mirror"));
}

TEST_F(Mirror, SaysThatItTakesDebiansTools) {
  Command command = tool_command({"abi"});
  command.env = {{"PATH", folder}, {"XDG_CACHE_HOME", scratch.path()}};

  EXPECT_THAT(capture(command), FailsSaying(kExitLabError, "dnf install apt dpkg"));
}

class SlowHost : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "it takes root to enter a fresh root";
  }

  void make_root(const std::string& suite, const std::string& packages) const {
    Step step("making a root", scratch.path() / "log");
    step.run({{"mmdebstrap", "--variant=apt", "--include=" + packages, suite, root,
               Apt::mirror(step, scratch.path(), suite),
               fmt::format("deb {} {}-security main",
                           Apt::mirror(step, scratch.path(), suite + "-security"), suite)}});
    // No package starts a service on this machine.
    write_file(root / "usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n");
    fs::permissions(root / "usr/sbin/policy-rc.d", fs::perms::owner_all);
  }

  // Packages' scripts run as root, so they get none of this machine's processes, disks or modules,
  // and its settings only to read. They see the `shared` folders. The mounts end with the script.
  Output in_root(const std::string& script, const Strings& shared = {}) const {
    const std::string enter = R"(
        root=$0 script=$1; shift
        mount -t proc proc "$root/proc"
        mount --bind -o ro "$root/proc/sys" "$root/proc/sys"
        mount --bind -o ro /sys "$root/sys"
        mount -t devpts -o ptmxmode=666 devpts "$root/dev/pts"
        mount -t tmpfs tmpfs "$root/dev/shm"
        for device in /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/kvm; do
          [ -e $device ] || continue
          touch "$root$device"; mount --bind $device "$root$device"
        done
        for folder; do mkdir -p "$root$folder"; mount --rbind "$folder" "$root$folder"; done
        exec env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive \
          setpriv --bounding-set -sys_module chroot "$root" sh -ec "$script")";
    Strings argv = words("unshare --mount --pid --ipc --uts --kill-child sh -ec");
    append(argv, Strings{enter, root, script});
    append(argv, shared);
    return capture({argv});
  }

  void install_packages(const std::string& arguments) const {
    ASSERT_THAT(capture({{"make", "-s", "-C", install::data(""), "deb"}, {{"MAKEFLAGS", ""}}}),
                ExitsWith(0));
    make_root(own_release(), "apt");
    output_of({{"sh", "-ec", R"(cp "$0"/rdmalab*.deb "$1")", install::data("build"), root}});
    ASSERT_THAT(in_root("apt-get update; apt-get install -y " + arguments), ExitsWith(0));
  }

  ScratchFolder scratch;
  fs::path root = scratch.path() / "root";
};

TEST_F(SlowHost, FreshRootIsApartFromThisMachine) {
  make_root(own_release(), "apt");

  EXPECT_THAT(
      in_root("echo $$; find /dev -type b; find /proc/sys/kernel/panic /sys -maxdepth 0 -writable"),
      Prints("1\n"));
}

TEST_F(SlowHost, Debian13RunsTheReadmeAsAUser) {
  make_root("trixie", "sudo,make,passwd");
  output_of({{"git", "clone", install::data(""), root / "checkout"}});

  const Output output = in_root(
      "useradd -m lab; chown -R lab checkout; echo 'lab ALL=NOPASSWD: ALL' > etc/sudoers.d/lab;"
      "su - lab -c 'cd /checkout && make run'");

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, testing::AllOf(HasSubstr("Linux 6.1."), HasSubstr("24 of 24")));
  EXPECT_THAT(output.err, Not(HasSubstr("afresh")));
  EXPECT_THAT(output.err, Not(HasSubstr(" [-W"))) << "the compiler warns";
}

TEST_F(SlowHost, PackagesWorkWithoutTheCheckoutAndThenWithoutApt) {
  ASSERT_NO_FATAL_FAILURE(install_packages("./rdmalab*.deb"));
  Cache cache;
  const Strings given = words(environment("TREES"));
  const std::string tree =
      given.empty() ? whole_source(cache, kernel_named("6.1")) : fs::canonical(given[0]);

  EXPECT_THAT(capture({{"sh", "-c", "lintian --fail-on error rdmalab*.deb"}, {}, root}),
              ExitsWith(0));
  const Output installed = in_root("rdmalab verify");
  EXPECT_THAT(installed, ExitsWith(0));
  EXPECT_THAT(installed.out, HasSubstr("24 of 24"));

  ASSERT_THAT(in_root("apt-get install -y opensm; rdmalab clean;"
                      "rm -r /usr/bin/apt* /usr/bin/dpkg* /var/lib/dpkg /etc/apt"),
              ExitsWith(0));
  EXPECT_THAT(in_root("rdmalab verify"), FailsSaying(kExitLabError, "Debian's tools"));
  const Output verified = in_root(fmt::format("XDG_CACHE_HOME={} rdmalab verify -k {}",
                                              cache.root().parent_path().string(), tree),
                                  {cache.root(), tree});
  EXPECT_THAT(verified, ExitsWith(0));
  EXPECT_THAT(verified.err, Not(HasSubstr("needs OpenSM")));
}

TEST_F(SlowHost, DkmsInstallsOverStockAndGivesItBack) {
  const Kernel kernel = kernel_named("6.1");
  // The mirror may have a newer source than the cache's kernel.
  ASSERT_NO_FATAL_FAILURE(install_packages(
      fmt::format("--no-install-recommends dkms {0} "
                  "linux-source-6.1=$(apt-cache show {0} | sed -n 's/^Version: //p;T;q')",
                  "linux-headers-" + kernel.release)));
  output_of({{"sh", "-ec", R"(cp -R "$0"/kernel "$0"/modules.* "$1")", kernel.modules,
              root / "lib/modules" / kernel.release}});
  const fs::path other = rdma_source_of("6.12");

  EXPECT_THAT(
      in_root(
          fmt::format(
              "! KSRC={} dpkg -i rdmalab-dkms_*.deb; cat /var/lib/dkms/rdmalab/*/build/make.log",
              other.string()),
          {other})
          .out,
      HasSubstr("get both from one version"));
  ASSERT_THAT(
      in_root("dpkg -i rdmalab-dkms_*.deb || ! tail /var/lib/dkms/rdmalab/*/build/make.log"),
      ExitsWith(0));
  EXPECT_THAT(loaded_version(root), Prints(RDMALAB_VERSION "+rdmalab\n"));
  ASSERT_THAT(in_root("dpkg -r rdmalab-dkms"), ExitsWith(0));
  EXPECT_THAT(loaded_version(root), Prints("stock\n"));
}

// With --stock it compiles the least: siw, which Debian leaves out.
TEST(SlowRunning, GuestBuildsForItsOwnKernel) {
  EXPECT_THAT(in_parallel_guest(
                  fmt::format("rdmalab build -k running --stock --ksrc {} -o /tmp/set >&2; "
                              "rdmalab abi -k running --from /tmp/set >&2; "
                              "modprobe libcrc32c; insmod /tmp/set/siw.ko; "
                              "rdma link add siw0 type siw netdev lab0; ls /sys/class/infiniband",
                              rdma_source_of("6.1").string()),
                  {"--stock", "--memory", "3G", "--timeout", "0"}),
              Prints("rxe0\nsiw0\n"));
}

}  // namespace
}  // namespace rdmalab
