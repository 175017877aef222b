// SPDX-License-Identifier: GPL-2.0
// The host's files in a guest whose kernel has no 9p.

#include "host/tool.h"

namespace rdmalab {
namespace {

class LabFuse : public WithFolder {
 protected:
  Output by_fuse(const std::string& script, const Strings& options = {}) const {
    Command command = script_command(script, options, folder);
    command.env["RDMALAB_FILES"] = "fuse";
    return capture(command);
  }
};

using SlowFuse = LabFuse;

TEST_F(LabFuse, ShowsTheHostsFilesAndNeverChangesThem) {
  std::string large;
  for (int i = 0; i < 300'000; ++i) large += fmt::format("{}\n", i);
  write("large", large);
  for (int i = 0; i < 500; ++i) write(fmt::format("many/a rather long name, number {}", i), "");
  fs::create_symlink("large", folder / "link");

  EXPECT_THAT(by_fuse(R"(stat -fc %T .; seq 0 299999 | cmp - link; ls many | wc -l
                         LIBMOUNT_FORCE_MOUNT2=always mount -o remount,rw .
                         ! (: >large) 2>/dev/null; ! rm link 2>/dev/null; ! mkdir new 2>/dev/null
                         rdma link | cut -d' ' -f4)"),
              Prints("fuseblk\n500\nACTIVE\n"));
  EXPECT_TRUE(read_file(folder / "link") == large);
  EXPECT_FALSE(fs::exists(folder / "new"));
  EXPECT_THAT(by_fuse("echo mine >>large; tail -n2 large", {"--overlay"}),
              Prints("299999\nmine\n"));
  EXPECT_TRUE(read_file(folder / "large") == large);
}

TEST_F(SlowFuse, WritesToAWritableFolder) {
  write("out/old", "old\n");

  EXPECT_THAT(
      by_fuse(R"(cd out; umask 0; mkdir d gone; rmdir gone; seq 100000 >d/n; truncate -s 4 d/n
                         echo more >>old; mv old new; ln -s new link; ln new hard; chmod 640 new
                         touch -d @1000 new; exec 3<>open; rm open; echo still >&3; cat /dev/fd/3
                         sync d/n; exec 3>&-)",
              {"--rw", folder / "out", "--teardown"}),
      Prints("still\n"));

  EXPECT_EQ(output_of({.argv = words("stat -c %n:%a d d/n new"), .cwd = folder / "out"}),
            "d:777\nd/n:666\nnew:640\n");
  EXPECT_EQ(read_file(folder / "out/d/n") + read_file(folder / "out/link"), "1\n2\nold\nmore\n");
  EXPECT_EQ(output_of({{"stat", "-c%Y", folder / "out/new"}}), "1000\n");
  EXPECT_THAT(files_below(folder / "out"), testing::ElementsAre("d/n", "hard", "link", "new"));
}

TEST_F(SlowFuse, GuestComesFromASnapshot) {
  const std::string script = "dmesg | grep -m1 'fuse: init'";
  const Output first = by_fuse(script), second = by_fuse(script);

  ASSERT_THAT(second, ExitsWith(0));
  // The line has the time of its boot.
  EXPECT_EQ(first.out, second.out);
  EXPECT_THAT(second.err, Not(HasSubstr("afresh")));
}

}  // namespace
}  // namespace rdmalab
