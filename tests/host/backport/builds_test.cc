// SPDX-License-Identifier: GPL-2.0
// What --build makes of the exports at each commit.

#include "backport/builds.h"

#include "host/tool.h"
#include "report/backport.h"

namespace rdmalab {
namespace {

const Symbols kFrozen = {{"ib_a", 1}}, kChanged = {{"ib_a", 2}};

// The picks are the client filter, its shim, and one more.
Picks picks_exporting(const std::vector<Symbols>& exports, bool keep_abi) {
  Picks picks = picks_of(patches_for({"cm-skip"}, true));
  Symbols before = kFrozen;
  for (size_t i = 0; i < picks.size(); ++i)
    note_exports(std::span(picks).subspan(i), before, exports.at(i), keep_abi);
  return picks;
}

Strings failed(const std::vector<Symbols>& exports, bool keep_abi = true) {
  Strings names;
  for (const Pick& pick : picks_exporting(exports, keep_abi)) {
    if (pick.has_failed()) names.push_back(pick.patch.name);
  }
  return names;
}

TEST(BuiltPick, WithAFileThatIsNotCompiledIsNoPass) {
  Pick pick = picks_of(patches_for({"cm-skip"}, false)).at(0);
  EXPECT_NO_THROW(require_compiled(pick, 2, false));
  pick.uncompiled = {"hw/a.c"};

  EXPECT_THAT(error_of([&] { require_compiled(pick, 2, false); }),
              HasSubstr("does not compile hw/a.c"));
  EXPECT_NO_THROW(require_compiled(pick, 2, true));
  EXPECT_THAT(error_of([&] { require_compiled(pick, 1, true); }), testing::EndsWith("that does"));
}

TEST(KeptAbi, FailsThePickThatChangesOrRemovesAnExport) {
  EXPECT_EQ(failed({kFrozen, kFrozen, kChanged}), Strings{"cm-skip-devices"});
  EXPECT_EQ(failed({kFrozen, kFrozen, {}}), Strings{"cm-skip-devices"});
  EXPECT_EQ(failed({kFrozen, kFrozen, {{"ib_a", 1}, {"ib_new", 3}}}), Strings{});
  EXPECT_EQ(failed({kFrozen, kFrozen, kChanged}, false), Strings{});
  EXPECT_THAT(backport_text({.picks = picks_exporting({kFrozen, kFrozen, kChanged}, true)}),
              testing::ContainsRegex("cm-skip +changes the ABI\n.*CRCs of:\n  ib_a\n"));
}

TEST(KeptAbi, JudgesAPatchTogetherWithItsShim) {
  EXPECT_EQ(failed({kChanged, kFrozen, kFrozen}), Strings{});
  EXPECT_EQ(failed({kChanged, kChanged, kChanged}), Strings{"core-client-filter-abi"});
}

}  // namespace
}  // namespace rdmalab
