// SPDX-License-Identifier: GPL-2.0
// What -k takes: versions, folders of packages, and trees that are built or are a distribution's.

#include "base/json.h"
#include "host/tool.h"
#include "kernel/built_tree.h"
#include "kernel/versions.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(KernelVersion, IsTheNewestThatBeginsSo) {
  std::vector<DebianKernel> available;
  for (const std::string& version :
       words("7.3~rc4-1 6.12.95-1~bpo12+1 6.1.176-2 6.1.176-1 6.1.17-1"))
    available.push_back({version, version.starts_with("6.1.") ? "6.1" : "", "", "", "", version});
  const auto chosen = [&](const char* name) { return choose_version(available, name).version; };

  EXPECT_EQ(chosen("7.3"), "7.3~rc4-1");
  EXPECT_EQ(chosen("6.1"), "6.1.176-2");
  EXPECT_EQ(chosen("6.1.176-1"), "6.1.176-1");
  EXPECT_EQ(chosen("6.1.17"), "6.1.17-1");
  EXPECT_THAT(error_of([&] { chosen("6.1.1"); }),
              testing::EndsWith("has 6.1.176-2, 6.1.176-1, 6.1.17-1"));
  EXPECT_THAT(error_of([&] { chosen("5.15"); }), HasSubstr("has 7.3~rc4-1, 6.12.95"));
}

using LabVersion = WithFolder;

using SlowVersion = LabVersion;

TEST_F(LabVersion, FolderWinsOverAVersionButNotOverAKnownName) {
  write("6.1.176/file", "");
  write("6.1/file", "");

  EXPECT_THAT(capture(tool_command({"abi", "-k", "6.1.176"}, folder)),
              FailsSaying(kExitLabError, "is not a Linux source tree"));
  EXPECT_THAT(capture(tool_command({"abi", "-k", "6.1"}, folder)), ExitsWith(0));
}

TEST_F(SlowVersion, MirrorsKernelsAreListed) {
  const Output listed = lab({"kernels", "--available", "--json"});

  ASSERT_THAT(listed, ExitsWith(0));
  std::set<std::string> images;
  const Json report = Json::parse(listed.out);
  for (const Json& one : report["available"]) {
    if (one["compiled"] == false) images.insert(one.value("series", ""));
  }
  EXPECT_TRUE(images.contains("6.1"));
  EXPECT_FALSE(images.contains("5.10"));
}

TEST_F(SlowVersion, KernelThatHasVanishedNamesWhatIsThere) {
  Cache cache;

  EXPECT_THAT(error_of([&] {
                debian_source(cache, {"5.9", "5.9", "bookworm", "", ""});
              }),
              HasSubstr("Debian's bookworm has no Linux 5.9 now. In its place it has 6.1."));
}

class KernelPackages : public WithFolder {
 protected:
  // What the tool says of a folder that has one more package, with those files.
  Output with_package(const std::string& name, const Strings& files) const {
    write(name + "/DEBIAN/control",
          "Package: " + name + "\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n");
    for (const std::string& file : files) write(fs::path(name) / file, "");
    fs::create_directories(folder / "packages");
    output_of(
        {{"dpkg-deb", "--nocheck", "-b", folder / name, folder / "packages" / (name + ".deb")}});
    Command command = tool_command({"abi", "-k", "packages"}, folder);
    command.env["XDG_CACHE_HOME"] = scratch.path();
    return capture(command);
  }
};

TEST_F(KernelPackages, WhatIsMissingIsNamed) {
  const auto says = [](const char* text) { return FailsSaying(kExitLabError, text); };

  EXPECT_THAT(with_package("modules", {"usr/lib/modules/1/modules.order"}),
              says("add linux-image"));
  EXPECT_THAT(with_package("image", {"boot/vmlinuz-1"}), says("add linux-headers or kernel-devel"));
  EXPECT_THAT(
      with_package("headers", {"usr/src/kernels/1/Module.symvers", "usr/src/kernels/1/Makefile"}),
      says("lack Kbuild's tools"));
  EXPECT_THAT(with_package("kbuild", {"usr/src/kernels/1/scripts/mod/modpost"}),
              says("name a tree with --ksrc"));
  EXPECT_THAT(with_package("other", {"lib/modules/2/vmlinuz"}), says("several kernels, 1, 2"));
}

// The files are where the vendors' specs put them. bsdtar reads a tar file as it does an RPM.
class VendorPackages : public WithFolder {
 protected:
  void add_headers(const fs::path& path) const {
    for (const char* file : {"Module.symvers", "Makefile", "scripts/mod/modpost"})
      write(path / file, "");
    write(path / ".config", "CONFIG_ARM64=y\nCONFIG_EFI_ZBOOT=y\n");
  }

  Kernel unpacked(const std::string& source = {}) {
    fs::create_directory(scratch.path() / "packages");
    output_of({{"tar", "-cf", scratch.path() / "packages/all.rpm", "-C", folder, "."}});
    return kPackages.obtain(
        cache, {.name = scratch.path() / "packages", .arch = &kArm64, .source = source});
  }

  Cache cache{scratch.path() / "cache"};
};

TEST_F(VendorPackages, RhelsDebugKernelHasAZbootImage) {
  const std::string release = "6.12.0-55.el10.aarch64+debug";
  const std::string payload = capture({{"gzip"}}, "the Image").out;
  std::string image("MZ\0\0zimg\x40", 9);
  image.resize(64);
  image[12] = static_cast<char>(payload.size());
  write("lib/modules/" + release + "/vmlinuz", image + payload + "a signature");
  add_headers("usr/src/kernels/" + release);

  const Kernel kernel = unpacked(folder);

  EXPECT_EQ(kernel.release, release);
  EXPECT_EQ(read_file(kernel.image), "the Image");
  EXPECT_THAT(error_of([&] { kArm64.unpack_image(image); }), HasSubstr("cut short"));
}

TEST_F(VendorPackages, SusesHaveLinkedHeadersATreeAndZstdModules) {
  const fs::path modules = "lib/modules/6.4.0-1-default",
                 objects = "usr/src/linux-6.4.0-1-obj/aarch64/default";
  write("boot/Image-6.4.0-1-default", "the Image");
  write(modules / "kernel/a.ko.zst", capture({{"zstd"}}, "a module").out);
  fs::create_symlink("/" / objects, folder / modules / "build");
  add_headers(objects);
  write("usr/src/linux-6.4.0-1/drivers/infiniband/core/device.c", "the core");

  const Kernel kernel = unpacked();

  EXPECT_EQ(read_file(kernel.image), "the Image");
  EXPECT_TRUE(kernel.has("EFI_ZBOOT"));
  EXPECT_EQ(read_file(kernel.modules / "kernel/a.ko"), "a module");
  EXPECT_EQ(read_file(whole_source(cache, kernel) / "drivers/infiniband/core/device.c"),
            "the core");
}

using SlowKernel = WithFolder;

TEST_F(SlowKernel, FolderOfDebiansPackagesIsVerified) {
  Step step("fetching packages", scratch.path() / "log");
  Strings download = {"apt-get", "download"};
  for (const Package& package :
       choose_kernel_packages(Apt(step, scratch.path(), "", host_architecture())
                                  .search(R"(^linux-(source|image|headers|kbuild)-6\.1)"),
                              "6.1", host_architecture()))
    download.push_back(package.name + "=" + package.version);
  step.run({.argv = download, .cwd = folder});

  EXPECT_THAT(lab({"verify", "-k", folder}), ExitsWith(0));
}

TEST_F(SlowKernel, PointReleaseBootsWithDebiansImage) {
  Cache cache;
  std::vector<DebianKernel> images = available_kernels(cache, host_architecture());
  std::erase_if(images,
                [](const auto& one) { return one.series != "6.1" || !one.fragments.empty(); });
  const std::string oldest = images.back().version;

  EXPECT_THAT(in_guest("uname -v", {"-k", oldest.substr(0, oldest.find('-')), "--stock"}).out,
              HasSubstr("Debian " + oldest));
}

// Only the times and Kbuild's records are real.
class BuiltTree : public WithFolder {
 protected:
  BuiltTree() {
    folder = scratch.path() / "tree";
    for (const char* source :
         {"Kconfig", "init/main.c", "net/a/a.c", "net/a/Makefile", "include/all.h"})
      write(source, "");
    write(".config", format_config(read_fragments({"base"}, host_architecture())));
    write("include/config/kernel.release", "1\n");
    write("Module.symvers", "");
    write("modules.order", "kernel/net/a/a.ko\n");
    write("init/.main.o.cmd", "gcc init/main.c include/all.h");
    write("net/a/.a.o.cmd", "gcc -DMODULE net/a/a.c include/all.h");
    output_of({{"as", "-o", folder / "net/a/a.ko", "/dev/null"}});
    write(host_architecture().image, "image");
    touch({host_architecture().image});
  }

  // Each is then later than all before.
  void touch(const Strings& files) {
    for (const std::string& file : files) fs::last_write_time(folder / file, now += 2s);
  }

  bool is_used(const Additions& additions = {}) const {
    Cache cache(scratch.path() / "cache");
    return own_build(cache, {.name = folder, .additions = additions}).has_value();
  }

  fs::file_time_type now = fs::file_time_type::clock::now();
};

TEST_F(BuiltTree, IsUsedOnlyWhileItIsAsNewAsItsSource) {
  EXPECT_TRUE(is_used());
  touch({"net/a/a.c"});
  EXPECT_FALSE(is_used());
  touch({"net/a/.a.o.cmd"});
  EXPECT_FALSE(is_used());
  touch({"net/a/Makefile", "net/a/a.ko"});
  EXPECT_TRUE(is_used());
  touch({"include/all.h", "init/.main.o.cmd", "net/a/.a.o.cmd", "net/a/a.ko"});
  EXPECT_FALSE(is_used());
  touch({host_architecture().image});
  EXPECT_TRUE(is_used());
  touch({".config"});
  EXPECT_FALSE(is_used());
}

TEST_F(BuiltTree, IsNotUsedAfterACopyThatKeepsAnOldTime) {
  const fs::path image = folder / host_architecture().image, source = folder / "init/main.c";
  write(image, "image");
  ASSERT_TRUE(is_used());

  // The times of files advance only with the kernel's tick.
  while (fs::last_write_time(write(source, "new")) <= fs::last_write_time(image)) continue;
  fs::last_write_time(source, now - 24h);

  EXPECT_FALSE(is_used());
}

TEST_F(BuiltTree, IsNotUsedWithoutWhatIsAskedOfIt) {
  EXPECT_FALSE(is_used({.options = {{"CONFIG_KASAN", "y"}}}));
  EXPECT_FALSE(is_used({.fragments = {"storage"}}));
  EXPECT_FALSE(is_used({.fragments = {"selftests"}}));
  fs::remove(folder / "net/a/a.ko");
  EXPECT_FALSE(is_used());
}

TEST(GuestOptions, MayBeMetByModulesOrByAnotherDevice) {
  Config vendor = read_fragments({"base", "fuse"}, host_architecture());
  vendor["CONFIG_FUSE_FS"] = vendor["CONFIG_VETH"] = "m";
  vendor["CONFIG_RDMA_SIW"] = vendor["CONFIG_VIRTIO_MMIO"] = "n";
  EXPECT_THAT(lacking_in_guests(vendor, host_architecture()), ElementsAre("CONFIG_VIRTIO_MMIO=y"));
  vendor["CONFIG_VIRTIO_PCI"] = "y";
  EXPECT_THAT(lacking_in_guests(vendor, host_architecture()), testing::IsEmpty());
  vendor["CONFIG_INFINIBAND"] = "y";
  EXPECT_THAT(lacking_in_guests(vendor, host_architecture()), ElementsAre("CONFIG_INFINIBAND=m"));
}

TEST(PartialBuild, KeepsTheModulesThatHaveAWantedObject) {
  const auto kept = [](const char* wanted) {
    return trim(output_of(
        {{"make", "-sf-", "obj=net"}, {{"RDMALAB_ONLY", wanted}, {"MAKEFLAGS", ""}}},
        "obj-m := a.o b.o c.o rds/ smc/\nb-objs := b1.o\nc-y := sub/c1.o\n" +
            read_file(install::data("tools/modules/only.mk")) + "all: ; @echo $(obj-m)\n"));
  };

  EXPECT_EQ(kept(""), "a.o b.o c.o rds/ smc/");
  EXPECT_EQ(kept("net/a.o net/rds/recv.o fs/b.o"), "a.o rds/");
  EXPECT_EQ(kept("net/b1.o net/sub/c1.o net/smc/%"), "b.o c.o smc/");
}

using SlowToolchain = WithFolder;

TEST_F(SlowToolchain, CompilerAndFlagsAreUsedAndAreInTheKey) {
  const fs::path compiler = scratch.path() / "cc";
  write_file(compiler, "#!/bin/sh\necho \"error: mine got $*\" >&2; exit 1\n");
  fs::permissions(compiler, fs::perms::owner_all);
  const auto with = [&](const std::map<std::string, std::string>& variables) {
    Command command = tool_command({"build", "--stock", "-o", folder});
    command.env = variables;
    return capture(command);
  };
  ASSERT_THAT(with({}), ExitsWith(0));

  EXPECT_THAT(with({{"CC", compiler}}), FailsSaying(kExitLabError, "mine got"));
  const Output flagged = with({{"KCFLAGS", "-include nowhere.h"}});
  EXPECT_THAT(flagged, FailsSaying(kExitLabError, "nowhere.h"));
  EXPECT_THAT(flagged.err, HasSubstr("-stock-tools")) << "it has replaced the usual objects";
  EXPECT_THAT(with({{"CC", "gcc-1"}}), FailsSaying(kExitLabError, "CC=gcc-1: there is no program"));
  EXPECT_THAT(with({{"LLVM", "-1"}}), FailsSaying(kExitLabError, "there is no program clang-1"));
}

TEST(Toolchain, KeyFollowsFlagsAndTheFilesThatTheyName) {
  const ScratchFolder scratch;
  const fs::path header = scratch.path() / "a.h";
  write_file(header, "1");
  std::set<std::string> keys = {toolchain_key(host_architecture())};
  for (const auto& [name, value] :
       std::map<std::string, std::string>{{"KCPPFLAGS", "-include " + header.string()},
                                          {"KCFLAGS", "-I " + scratch.path().string()},
                                          {"CPATH", "x"}}) {
    setenv(name.c_str(), value.c_str(), 1);
    keys.insert(toolchain_key(host_architecture()));
    write_file(header, read_file(header) + "1");
    keys.insert(toolchain_key(host_architecture()));
    unsetenv(name.c_str());
  }

  EXPECT_EQ(keys.size(), 6U);
}

TEST(Toolchain, BuildGetsNoVariableThatTheKeyLacks) {
  setenv("CONFIG_STRAY", "y", 1);
  const std::string seen = output_of(with_toolchain(host_architecture(), {"env"}));
  unsetenv("CONFIG_STRAY");

  EXPECT_THAT(seen, testing::AllOf(HasSubstr("PATH="), Not(HasSubstr("CONFIG_STRAY"))));
}

}  // namespace
}  // namespace rdmalab
