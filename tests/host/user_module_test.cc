// SPDX-License-Identifier: GPL-2.0
// --module, --param and --append: the guest runs what the user gave.

#include "host/tool.h"
#include "modules/module_sources.h"

namespace rdmalab {
namespace {

class LabModule : public WithFolder {
 protected:
  // A folder with one module, which has `code` and can be unloaded.
  fs::path module_named(const std::string& name, const std::string& code) const {
    write(fmt::format("{0}/{0}.c", name),
          fmt::format("#include <linux/module.h>\n{}\nMODULE_LICENSE(\"GPL\");\n", code));
    return write(name + "/Kbuild", fmt::format("obj-m += {}.o\n", name)).parent_path();
  }
};

using SlowModule = LabModule;

TEST_F(LabModule, BuildsAUsersModuleAgainstTheRightHeaders) {
  const fs::path mine = module_with("pr_info(\"mine: %d\\n\", rdma_set_service_level(NULL, 16))");

  EXPECT_THAT(in_guest("dmesg | grep -o 'mine: -.*'", {"--module", mine}), Prints("mine: -22\n"));
  EXPECT_THAT(in_guest("true", {"--module", mine, "--stock"}),
              FailsSaying(kExitLabError, mine.string() + "/mine.c:3"));
  EXPECT_THAT(files_below(mine), testing::ElementsAre("Makefile", "mine.c"));
}

TEST_F(SlowModule, UsersModuleCanMakeASimulatedDevice) {
  const fs::path mine = module_with(R"(rdmasim_create("roce,name=mine"))");
  write("mine/mine.c", "#include <rdmasim/rdmasim.h>\n" + read_file(mine / "mine.c"));

  EXPECT_THAT(in_guest("ls /sys/class/infiniband", {"--module", mine}), Prints("mine\nrxe0\n"));
}

TEST_F(SlowModule, UsersModuleThatFailsOrWarnsIsReported) {
  EXPECT_THAT(in_guest("true", {"--module", module_with("return -EIO")}),
              FailsSaying(kExitLabError, "mine: Input/output error"));
  EXPECT_THAT(in_guest("true", {"--module", module_with("WARN_ON(1)")}),
              FailsSaying(kExitKernelFault, folder.string() + "/mine/mine.c:3"));
}

TEST_F(SlowModule, StaysInPlaceOfTheStockOneWithItsParameters) {
  const fs::path srp =
      module_named("ib_srp", "static char *word; module_param(word, charp, 0444);");

  EXPECT_THAT(
      in_guest("cd /sys/module; cat ib_srp/parameters/*; modprobe -r ib_srp; test ! -e ib_srp; "
               "modprobe ib_srp; cat ib_srp/parameters/*",
               {"--module", srp, "--param", R"(ib-srp.word=a b\c #$d)"}),
      Prints("a b\\c #$d\na b\\c #$d\n"));
}

TEST_F(SlowModule, ReplacesOneThatTheBootLoads) {
  const fs::path umad =
      module_named("ib_umad", "static int mine = 7; module_param(mine, int, 0444);");
  const std::string script = "cat /sys/module/ib_umad/parameters/mine";

  EXPECT_THAT(in_guest(script, {"--module", umad}), Prints("7\n"));
  EXPECT_THAT(in_guest(script), ExitsWith(1));
}

TEST_F(SlowModule, SecondUsesTheHeaderAndTheExportsOfTheFirst) {
  write("first/first.h", "extern int shared;\n");
  const fs::path first = module_named("first", "int shared = 42; EXPORT_SYMBOL_GPL(shared);");
  const fs::path second = module_named("second", R"(#include "../first/first.h"
      static int __init start(void) { pr_info("shared %d\n", shared); return 0; }
      module_init(start);)");

  EXPECT_THAT(in_guest("dmesg | grep -o 'shared 4.*'", {"--module", first, "--module", second}),
              Prints("shared 42\n"));
}

TEST_F(SlowModule, IsBuiltFromHiddenLinkedAndOutsideFiles) {
  const fs::path outside = scratch.path() / "outside.h";
  const fs::path mine = module_named("mine", fmt::format(R"(#include "{}"
      #include "linked/b.h"
      #include ".hidden/c.h"
      static char *text = A B C D; module_param(text, charp, 0444);)",
                                                         outside.string()));
  write("mine/Kbuild", "obj-m += mine.o\n-include $(src)/.config\nccflags-y += -DA='\"$(A)\"'\n");
  write("mine/.config", "A = a\n");
  write("mine/.hidden/c.h", "#define C \"c\"\n");
  fs::create_directory_symlink(write("elsewhere/b.h", "#define B \"b\"\n").parent_path(),
                               mine / "linked");

  for (const std::string last : {"d", "e"}) {
    write_file(outside, "#define D \"" + last + "\"\n");
    EXPECT_THAT(in_guest("cat /sys/module/mine/parameters/text", {"--module", mine}),
                Prints("abc" + last + "\n"));
  }
}

TEST_F(SlowModule, IsBuiltAgainForAVariableThatItsMakefileReads) {
  const fs::path mine = module_named("mine", "static int x = X; module_param(x, int, 0444);");
  write("mine/Kbuild", "obj-m += mine.o\nccflags-y += -DX=$(MY_NUMBER)\n");
  for (const std::string number : {"1", "2"}) {
    Command command = script_command("cat /sys/module/mine/parameters/x", {"--module", mine}, {});
    command.env["MY_NUMBER"] = number;

    EXPECT_THAT(capture(command), Prints(number + "\n"));
  }
}

TEST_F(LabModule, ErrorNamesTheUsersOwnMakefile) {
  const fs::path makefile = write("mine/Makefile", "obj-m += mine.o\nnot a rule\n");

  EXPECT_THAT(in_guest("true", {"--module", makefile.parent_path()}),
              FailsSaying(kExitLabError, makefile.string() + ":2: *** missing separator"));
}

using ModuleCopy = WithFolder;

TEST_F(ModuleCopy, SaysWhatItLeavesOut) {
  const fs::path mine = write("mine/Kbuild", "obj-m += a.o\n").parent_path();
  for (const char* name : {"mine/a.c", "mine/a.o", "mine/.git/HEAD"}) write(name, "");
  fs::resize_file(write("mine/.cache/index", ""), 300 << 20);
  fs::create_directory_symlink("..", mine / "up");
  fs::create_symlink("nowhere", mine / "dangling");

  const ModuleSources sources = module_sources(mine);

  EXPECT_THAT(sources.files, testing::ElementsAre("Kbuild", "a.c"));
  EXPECT_THAT(sources.notes, testing::ElementsAre(HasSubstr(".cache: it is past the limit"),
                                                  HasSubstr("up: it leads back")));
  fs::rename(mine / ".cache", mine / "cache");
  EXPECT_THAT(error_of([&] { module_sources(mine); }), HasSubstr("256 MiB"));
}

TEST(SlowParameter, ReachesModulesLoadedAtBootOrLaterAndBuiltInCode) {
  EXPECT_THAT(in_guest("modprobe ib_srp; cd /sys/module; cat ib_core/parameters/send_queue_size "
                       "ib_srp/parameters/ch_count rcupdate/parameters/rcu_cpu_stall_timeout",
                       {"--param", "ib_core.send_queue_size=256", "--param", "ib_srp.ch_count=3",
                        "--param", "rcupdate.rcu_cpu_stall_timeout=33"}),
              Prints("256\n3\n33\n"));
}

TEST(LabParameter, IsRefusedWithTheReason) {
  const std::map<std::string, std::string> reasons = {
      {"ib_core=1", "MODULE.NAME=VALUE"},
      {"ib_core.netns_mode", "MODULE.NAME=VALUE"},
      {"ib_core.netns_mode=1\ninstall ib_srp true", "line break"},
      {"ib_cor.netns_mode=1", "has no module ib_cor"},
      {"ib_core.netns=1", "no such parameter"},
      {"rcupdate.nothing=1", "no such parameter"}};
  for (const auto& [given, reason] : reasons)
    EXPECT_THAT(in_guest("true", {"--param", given}), FailsSaying(kExitLabError, reason));
  EXPECT_THAT(in_guest("true", {"--module", "/dev/null"}), FailsSaying(kExitLabError, "no Kbuild"));
}

TEST(SlowArguments, KernelKeepsItsOwnSettingsUnlessTold) {
  const std::string script =
      "dmesg | grep -o 'heap alloc:[a-z]*'; sysctl -n kernel.randomize_va_space";

  EXPECT_THAT(in_guest(script), Prints("heap alloc:on\n0\n"));
  EXPECT_THAT(in_guest(script, {"--append", "init_on_alloc=0 randmaps"}),
              Prints("heap alloc:off\n2\n"));
}

TEST(SlowArguments, ReachAModuleThatTheLabLoads) {
  EXPECT_THAT(in_guest("cat /sys/module/ib_core/parameters/netns_mode",
                       {"--append", "ib_core.netns_mode=0"}),
              Prints("N\n"));
}

TEST(LabArguments, AreRefusedWithTheReason) {
  const std::map<std::string, std::string> reasons = {{"a=\"b", "not closed"},
                                                      {"a -- b", "init takes no arguments"},
                                                      {std::string(2000, 'a'), "1024 bytes"},
                                                      {"panic=soon", "`soon' invalid"}};
  for (const auto& [given, reason] : reasons)
    EXPECT_THAT(in_guest("true", {"--append", given}), FailsSaying(kExitLabError, reason));
}

}  // namespace
}  // namespace rdmalab
