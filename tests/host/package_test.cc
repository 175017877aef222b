// SPDX-License-Identifier: GPL-2.0
// What leaves the checkout: an installation, packages, and modules built without the tool.

#include "host/git_tree.h"

namespace rdmalab {
namespace {

Output make(const Strings& arguments) {
  Strings argv = {"make", "-s", "-C", install::data("")};
  for (const std::string& argument : arguments) argv.push_back(replace_all(argument, "$", "$$"));
  return capture({argv, {{"MAKEFLAGS", ""}}});
}

using SlowInstall = WithGitTree;

TEST_F(SlowInstall, ToolWorksFromItsPrefix) {
  const fs::path prefix = scratch.path() / "a prefix";
  ASSERT_THAT(make({"install", "PREFIX=" + prefix.string()}), ExitsWith(0));
  const auto installed = [&](Strings arguments) {
    arguments.insert(arguments.begin(), prefix / "bin/rdmalab");
    return capture(isolated({.argv = arguments, .cwd = "/"}));
  };
  copy_rdma_source("6.12");

  EXPECT_THAT(installed({"verify"}), ExitsWith(0));
  EXPECT_THAT(installed({"test", "--filter", "ClientLog.Shows*"}).out,
              HasSubstr("1 passed, 0 failed"));
  EXPECT_THAT(installed({"backport", "--tree", folder}), ExitsWith(0));
  EXPECT_TRUE(contains(read_file(prefix / "share/man/man1/rdmalab.1"), ".TH"));
  fs::remove_all(prefix / "share/rdmalab/drivers");
  EXPECT_THAT(installed({"verify"}), FailsSaying(kExitLabError, "make install"));
}

using Layers = WithFolder;

TEST_F(Layers, LintRefusesTwoTypesOfOneName) {
  fs::create_directories(folder / "qemu");
  write("tools/rdmalab/top/a.h", "struct Twin {\n");
  write("tools/rdmalab/low/b.h", "class Twin : public Other {\n");

  EXPECT_THAT(capture({{install::data("tools/dev/lint-layers.sh"), folder, "top", "low"}}),
              FailsSaying(1, "defines Twin too"));
}

TEST_F(Layers, LintRefusesAnIncludeThatGoesUp) {
  const auto lint = [&](const fs::path& file, const std::string& included) {
    fs::create_directories(folder / "qemu");
    write("tools/rdmalab/top/good.cc", "#include \"low/a.h\"\n");
    write(file, "#include " + included + "\n");
    Output output =
        capture({{install::data("tools/dev/lint-layers.sh"), folder, "top", "middle", "low"}});
    fs::remove(folder / file);
    return output;
  };

  EXPECT_THAT(lint("tools/rdmalab/middle/a.cc", "\"low/a.h\""), ExitsWith(0));
  EXPECT_THAT(lint("tools/rdmalab/middle/a.cc", "\"top/a.h\""),
              FailsSaying(1, "middle/a.cc:1: top/a.h is in a higher"));
  EXPECT_THAT(lint("tools/rdmalab/low/a.h", "<middle/a.h>"), FailsSaying(1, "higher"));
  EXPECT_THAT(lint("tools/rdmalab/low/a.h", "\"../top/a.h\""), FailsSaying(1, "by its layer"));
  EXPECT_THAT(lint("tools/rdmalab/new/a.h", "<map>"), FailsSaying(1, "not one of the LAYERS"));
  EXPECT_THAT(lint("qemu/lib/a.h", "\"top/a.h\""), FailsSaying(1, "higher"));
}

TEST(Packages, NoneThatTheTestsInstallHasAService) {
  Strings names;
  for (const char* group : {"run", "check", "lint"})
    append(names, each(install::needs({group}), &install::Need::debian));
  // With all that they depend on, and is installed. What every Debian has does not count.
  const Strings all = lines(output_of({{"sh", "-ec", R"(
      needs() {
        apt-cache depends --installed --recurse --important "$@" | grep '^[a-z]' | sort -u
      }
      base=$(needs $(dpkg-query -Wf '${Package} ${Priority}\n' | awk '$2 ~ /required|important/ { print $1 }'))
      needs $0 | grep -vxF "$base")",
                                        join(names, " ")}}));
  const auto has_service = [](const std::string& name) {
    return capture({{"sh", "-c",
                     "dpkg-query --control-show $0 postinst | grep -E 'deb-systemd-(helper "
                     "enable|invoke)|invoke-rc.d'",
                     name}})
               .status == 0;
  };

  // It sees what is only depended on, and the timer that every Debian has from apt.
  ASSERT_THAT(all, testing::Contains("qemu-system-common"));
  ASSERT_TRUE(has_service("apt"));
  EXPECT_THAT(all, testing::Each(Not(testing::Truly(has_service))));
}

class SlowPackage : public WithFolder {
 protected:
  SlowPackage() {
    fs::create_directories(tree);
    fs::create_directory_symlink(kernel.headers, tree / "build");
    output_of({{"sh", "-ec", R"(cp -R --reflink=auto "$0"/kernel "$0"/modules.* "$1")",
                kernel.modules, tree}});
  }

  Kernel kernel = kernel_named("6.1");
  fs::path root = scratch.path() / "root";
  fs::path tree = root / "lib/modules" / kernel.release;
};

TEST_F(SlowPackage, MakeModulesNeedsNoToolAndSigns) {
  const fs::path key = folder / "key.pem";
  output_of({{"openssl", "req", "-new", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
              "/CN=test key", "-keyout", key, "-out", key}});
  const Strings where = {"KDIR=" + kernel.headers.string(), "STAGE=" + (folder / "stage").string()};

  ASSERT_THAT(make({"modules", where[0], where[1], "KSRC=" + kernel.source.string()}),
              ExitsWith(0));
  ASSERT_THAT(make({"modules_install", where[0], where[1], "INSTALL_MOD_PATH=" + root.string(),
                    "SIGN_KEY=" + key.string()}),
              ExitsWith(0));
  fs::remove_all(fs::canonical(folder / "stage"));

  EXPECT_EQ(files_below(tree / "updates").size(), 9U);
  EXPECT_EQ(output_of({{"modinfo", "-F", "signer", tree / "updates/rdmalab/siw.ko"}}),
            "test key\n");
  EXPECT_THAT(loaded_version(root), Prints(RDMALAB_VERSION "+rdmalab\n"));
}

}  // namespace
}  // namespace rdmalab
