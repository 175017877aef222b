// SPDX-License-Identifier: GPL-2.0
// What --source takes.

#include "series/edited_files.h"

#include "host/git_tree.h"

namespace rdmalab {
namespace {

using EditedFolder = WithGitTree;

TEST_F(EditedFolder, HasEveryKindOfSourceAndNoLeftover) {
  const Strings sources = {"lib/Kconfig.debug", "net/a.asn1", "scripts/Makefile.lib", "sound/a.c"};
  for (const std::string& file : sources) write(file, "x");
  write("net/Makefile.orig", "x");
  write("net/Makefile.old", "x");

  EXPECT_EQ(each(*read_edited_files(folder), &EditedFiles::value_type::first), sources);
}

TEST_F(EditedFolder, WholeTreeIsRefusedThoughItsChangesAreCommitted) {
  for (const char* file : {"Kconfig", "init/main.c", "net/rds/ib.c", "include/rdma/a.h"})
    write(file, "x");
  start_history();
  write("net/rds/ib.c", "y");
  commit("Fix RDS");

  EXPECT_THAT(error_of([&] { read_edited_files(folder); }), HasSubstr("it is a whole tree"));
}

}  // namespace
}  // namespace rdmalab
