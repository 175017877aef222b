// SPDX-License-Identifier: GPL-2.0
// The five kinds of disturbance: their names, their hooks, and what each does in a guest.

#include <rdma/rdma_user_rxe.h>

#include "disturbance/edit.h"
#include "host/patches.h"
#include "lab/trial.h"
#include "modules/kin.h"

namespace rdmalab {
namespace {

using SlowDisturbance = WithFolder;
using testing::Contains;
using testing::ElementsAre;

// By their texts.
std::map<std::string, double> proposals_of(const DisturbanceKind& kind, const Survey& survey) {
  std::map<std::string, double> all;
  kind.propose(survey, [&](const Disturbance& one, double weight) {
    EXPECT_EQ(parse_disturbance(kind, one.text()), one);
    all[one.text()] = std::max(all[one.text()], weight);
  });
  return all;
}

std::string heaviest_of(const std::map<std::string, double>& all) {
  return std::ranges::max_element(all, {}, [](const auto& one) { return one.second; })->first;
}

TEST(Disturbance, ReadsAsASentence) {
  const auto sentence = [](const DisturbanceKind& kind, const std::string& text) {
    return sentence_of({parse_disturbance(kind, text)});
  };

  EXPECT_EQ(sentence(kFailure, "make:kzalloc:3"),
            "the third allocation, copy or other call under kzalloc() in make() fails");
  EXPECT_EQ(sentence(kRace, "end:exit:12:listing"),
            "when end() returns for the 12th time, it pauses while all RDMA objects are listed");
  EXPECT_EQ(sentence(kRemoval, "end:kfree:21:module=smc"),
            "when end() comes to kfree() for the 21st time, the module smc is unloaded");
  EXPECT_EQ(sentence(kRemoval, "join:queue_work.work:1:process"),
            "when the first work from queue_work() in join() is still in its queue, the process is "
            "killed");
  EXPECT_EQ(sentence(kBrokenPeer, "cm-req:1:44=ff00"),
            "the first cm-req packet has the bytes ff00 at offset 44");
  EXPECT_EQ(sentence(kCarelessProgram, "create-qp:2:repeat"),
            "the second create-qp request comes twice");
}

TEST(Disturbance, ThatIsWrongIsRefusedWithItsCause) {
  const auto refusal = [](const DisturbanceKind& kind, const std::string& text) {
    return error_of([&] { parse_disturbance(kind, text); });
  };

  EXPECT_EQ(refusal(kFailure, "make:3"), "--fail make:3: the form is FUNCTION:CALL:N");
  EXPECT_THAT(refusal(kFailure, "make:kzalloc:0"), HasSubstr("N goes from 1"));
  EXPECT_THAT(refusal(kRace, "make:kzalloc:1"), HasSubstr("one of alone, copy"));
  EXPECT_THAT(refusal(kRemoval, "f:g:1:module=a;reboot"), HasSubstr("one of process"));
  EXPECT_THAT(refusal(kRemoval, "f:g.work:1:peer"), HasSubstr("work cannot wait"));
  EXPECT_THAT(refusal(kBrokenPeer, "tcp:1:drop"), HasSubstr("TCP would hide that"));
  EXPECT_THAT(refusal(kBrokenPeer, "rc-send:1:reset"), HasSubstr("only tcp"));
  EXPECT_THAT(refusal(kBrokenPeer, "rc-send:1:4=f"), HasSubstr("OFFSET=HEX"));
  EXPECT_THAT(refusal(kCarelessProgram, "make-qp:1:drop"), HasSubstr("create-qp"));
  EXPECT_THAT(refusal(kCarelessProgram, "post-send:1:cut=8"), HasSubstr("can be cut"));
  EXPECT_THAT(refusal(kCarelessProgram, "rds-send:1:delay"), HasSubstr("cannot be delayed"));
  EXPECT_THAT(conflict_among({parse_disturbance(kRace, "f:g:1:copy"),
                              parse_disturbance(kRemoval, "f:h:1:device")}),
              HasSubstr("only one disturbance can pause"));
}

TEST(Disturbance, ThatIsNotMetSaysWhatTheGuestHad) {
  const Hooks hooks = {{"a.c", "make", "kzalloc"}, {"a.c", "make", "kfree"}};
  const Trace trace{{{LAB_KEY_CALL | hooks[0].number(), 2}}, {false}};
  const auto why = [&](const std::string& text) {
    return Trial{{parse_disturbance(kFailure, text)}}.why_unmet(trace, hooks);
  };

  EXPECT_THAT(why("make:kzalloc:3"), HasSubstr("at most 2"));
  EXPECT_THAT(why("make:kmalloc:1"), HasSubstr("the calls in make() are kzalloc, kfree"));
  EXPECT_THAT(why("other:kzalloc:1"), HasSubstr("no hooked file has other()"));
}

TEST(Disturbance, NeighboursHaveOtherNumbersAndOtherBounds) {
  const auto near = [](const DisturbanceKind& kind, const std::string& text) {
    Strings texts;
    for (const Disturbance& one : neighbours_of(parse_disturbance(kind, text)))
      texts.push_back(one.text());
    return texts;
  };

  EXPECT_THAT(near(kFailure, "f:g:2"), ElementsAre("f:g:1", "f:g:3", "f:g:4", "f:g:5", "f:g:6"));
  EXPECT_THAT(near(kBrokenPeer, "tcp:1:6=ffff"),
              ElementsAre("tcp:2:6=ffff", "tcp:1:6=0000", "tcp:1:6=7fff", "tcp:1:6=ff7f"));
}

TEST(Disturbance, FailuresWalkAllCallsNearTheChange) {
  const std::vector<Spot> spots = {{{"a.c", "near", "make"}, 1}, {{"a.c", "far", "near"}, 0.08}};
  const Trace trace{
      {{LAB_KEY_CALL | spots[0].hook.number(), 3}, {LAB_KEY_CALL | spots[1].hook.number(), 3}}};

  EXPECT_THAT(
      each(proposals_of(kFailure, {trace, spots}), &std::pair<const std::string, double>::first),
      ElementsAre("near:make:1", "near:make:2", "near:make:3"));
}

TEST(Disturbance, PeerGoesFirstForTheFieldThatTheChangeReads) {
  const std::vector<Spot> spots = {{{"a.c", "receive", "le16_to_cpu", 7, true}, 1}};
  std::string packet(60, '\1');
  packet.replace(38, 2, encoded_number(0x1234, 2, false));
  const Trace trace{.samples = {{4, 1, 60, true, 1, packet}},
                    .reads = {{0x1234, 0x1234, spots[0].hook.number(), 1}}};

  const auto all = proposals_of(kBrokenPeer, {trace, spots});

  EXPECT_EQ(heaviest_of(all), "rc-send:1:38=ffff");
  EXPECT_TRUE(all.contains("rc-send:1:38=3512"));
  EXPECT_TRUE(all.contains("rc-send:1:delay"));
}

TEST(Disturbance, ProgramGoesFirstForTheRequestThatReachesTheChange) {
  const Trace trace{.samples = {{LAB_REQUEST_VERB | 3, 1, 8, false, 0, std::string(8, '\1')},
                                {LAB_REQUEST_VERB | 24, 1, 8, false, 1, std::string(8, '\1')}}};

  const auto all = proposals_of(kCarelessProgram, {trace, {}});

  EXPECT_GT(all.at("create-qp:1:4=00000000"), all.at("alloc-pd:1:drop"));
}

TEST(Disturbance, FieldThatTheChangeComparesGetsTheBoundAndItsNeighbours) {
  const std::vector<Spot> spots = {{{"a.c", "check", kComparison, 7, true}, 1}};
  std::string bytes(200, '\1');
  bytes.replace(120, 4, encoded_number(5, 4, false));
  const Trace trace{.samples = {{LAB_REQUEST_VERB | 24, 1, 200, false, 1, bytes}},
                    .reads = {{5, 32, spots[0].hook.number(), 1}}};

  const auto all = proposals_of(kCarelessProgram, {trace, spots});

  for (const char* value : {"20", "21", "1f"})
    EXPECT_GT(all.at(fmt::format("create-qp:1:120={}000000", value)),
              all.at("create-qp:1:0=ffffffff"));
}

TEST(Disturbance, ZeroThatTheChangeComparesIsSoughtBesideItsOtherOperands) {
  const std::vector<Spot> spots = {{{"a.c", "check", kComparison, 7, true}, 1}};
  std::string bytes(300, '\0');
  bytes[204] = 3;
  const uint32_t place = spots[0].hook.number();
  const Trace trace{.samples = {{LAB_REQUEST_VERB | 28, 1, 300, false, 1, bytes}},
                    .reads = {{3, 4, place, 1}, {0, 4, place, 1}}};

  const auto all = proposals_of(kCarelessProgram, {trace, spots});

  EXPECT_GT(all.at("post-send:1:200=ffffffff"), 2 * all.at("post-send:1:0=ffffffff"));
}

TEST(Disturbance, RequestOfANewSizeWeighsAsMuchAsTheFirst) {
  const auto write = [](uint32_t nth, uint32_t size) {
    return Trace::Sample{LAB_REQUEST_UMAD, nth, size, false, 1, std::string(8, '\1')};
  };
  const Trace trace{.samples = {write(1, 8), write(2, 8), write(3, 900)}};

  const auto all = proposals_of(kCarelessProgram, {trace, {}});

  EXPECT_EQ(all.at("umad-write:3:drop"), all.at("umad-write:1:drop"));
  EXPECT_LT(all.at("umad-write:2:drop"), all.at("umad-write:1:drop"));
}

TEST(Disturbance, ChangeBesideACancelHoldsWorkFromAnywhere) {
  const auto first_beside = [](const std::string& call) {
    const std::vector<Spot> spots = {{{"a.c", "end", call}, 1},
                                     {{"a.c", "far", "queue_work"}, 0.08}};
    const Trace trace{
        {{LAB_KEY_PLACE | spots[0].hook.number(), 1}, {LAB_KEY_WORK | spots[1].hook.number(), 1}}};
    return heaviest_of(proposals_of(kRemoval, {trace, spots}));
  };

  EXPECT_EQ(first_beside("cancel_work_sync"), "far:queue_work.work:1:process");
  EXPECT_EQ(first_beside("kfree"), "end:kfree:1:process");
}

TEST(Disturbance, ChangedCodeHintsAtWhatIsTakenAway) {
  const std::vector<Spot> spots = {{{"a.c", "f", "g"}, 1}};
  const Trace trace{{{LAB_KEY_PLACE | spots[0].hook.number(), 1}}};
  const auto first_for = [&](const DisturbanceKind& kind, const std::string& line) {
    return heaviest_of(
        proposals_of(kind, {.trace = trace, .spots = spots, .function_text = {line}}));
  };

  EXPECT_EQ(first_for(kRemoval, "dev_put(one);"), "f:g:1:interface");
  EXPECT_EQ(first_for(kRace, "ib_register_event_handler(one);"), "f:g:1:events");
  EXPECT_EQ(first_for(kRemoval, "kfree(one);"), "f:g:1:process");
}

TEST(Disturbance, RequestIsCutToTheLeastSizeThatIsAccepted) {
  const std::vector<Spot> spots = {{{"a.c", "write", kComparison, 7, true}, 1}};
  const Trace trace{.samples = {{LAB_REQUEST_UMAD, 1, 300, false, 1, std::string(300, '\1')}},
                    .reads = {{300, 99, spots[0].hook.number(), 1}}};

  EXPECT_EQ(heaviest_of(proposals_of(kCarelessProgram, {trace, spots})), "umad-write:1:cut=99");
}

TEST(Disturbance, ChangeThatTestsAFlagHasSingleBitsFlippedInThePacketThatItReads) {
  const std::vector<Spot> spots = {{{"a.c", "receive", "ntohl", 7, true}, 1}};
  const std::string other(40, '\x71'), read = other.substr(4) + encoded_number(0x1234, 4, true);
  const Trace trace{
      .samples = {{LAB_PACKET_TCP, 1, 40, true, 0, read}, {LAB_PACKET_TCP, 2, 40, true, 1, other}},
      .reads = {{0x1234, 0x1234, spots[0].hook.number(), 2}}};
  const auto all_for = [&](const std::string& line) {
    return proposals_of(kBrokenPeer, {.trace = trace, .spots = spots, .changed_text = {line}});
  };

  const auto all = all_for("if (head->flags & FIRST)");

  EXPECT_GT(all.at("tcp:1:7=79"), all.at("tcp:2:7=79"));
  EXPECT_FALSE(all_for("if (one && f(&other))").contains("tcp:1:7=79"));
}

TEST(Disturbance, FatalEventIsProposedOnlyOnInfiniband) {
  const std::vector<Spot> spots = {{{"a.c", "f", "g"}, 1}};
  const Trace trace{{{LAB_KEY_PLACE | spots[0].hook.number(), 1}}};

  EXPECT_TRUE(proposals_of(kRemoval, {trace, spots, true}).contains("f:g:1:fatal"));
  EXPECT_FALSE(proposals_of(kRemoval, {trace, spots, false}).contains("f:g:1:fatal"));
  EXPECT_EQ(proposals_of(kRace, {trace, spots}).size(), 5U);
}

TEST(Disturbance, TargetsAreRemovedOnlyFromWorkThatConfiguresSome) {
  const std::vector<Spot> spots = {{{"a.c", "f", "g"}, 1}};
  Trace trace{{{LAB_KEY_PLACE | spots[0].hook.number(), 1}}};

  EXPECT_FALSE(proposals_of(kRemoval, {trace, spots}).contains("f:g:1:target"));
  trace.counts[LAB_KEY_REQUEST | LAB_REQUEST_SYSFS] = 1;
  EXPECT_TRUE(proposals_of(kRemoval, {trace, spots}).contains("f:g:1:target"));
}

TEST(Disturbance, PauseGoesFirstWhereTheDataOfTheChangeIsUsed) {
  const std::vector<Spot> spots = {{{"a.c", "near", "g"}, 0.5}, {{"a.c", "far", "g"}, 0.1, 1, 0.9}};
  const Trace trace{
      {{LAB_KEY_PLACE | spots[0].hook.number(), 1}, {LAB_KEY_PLACE | spots[1].hook.number(), 1}}};

  EXPECT_THAT(heaviest_of(proposals_of(kRace, {trace, spots})), testing::StartsWith("far:"));
}

TEST(Disturbance, WorkThatTheChangeCancelsIsHeldFirstWhereItIsNamed) {
  const std::vector<Spot> spots = {{{"a.c", "stop", "cancel_work_sync"}, 1},
                                   {{"a.c", "other", "queue_work"}, 0.1},
                                   {{"a.c", "own", "queue_work"}, 0.1, 1, 0.9}};
  const Trace trace{
      {{LAB_KEY_WORK | spots[1].hook.number(), 1}, {LAB_KEY_WORK | spots[2].hook.number(), 1}}};
  const auto weights = proposals_of(kRemoval, {trace, spots});

  EXPECT_GT(weights.at("own:queue_work.work:1:device"),
            weights.at("other:queue_work.work:1:device"));
}

// What it prints, with a mark for each hook that it passes.
std::string run_hooked(const std::string& text, const Strings& changed, Hooks& hooks) {
  Texts files = {{"a.c", text}};
  add_counters({{"a.c", ""}}, files);
  const ScratchFolder scratch;
  write_file(scratch.path() / "a.c", with_hooks("a.c", files["a.c"], changed, hooks) + R"c(
unsigned int lab_counts[1024];
void lab_enter(struct lab_frame *frame, unsigned entry, unsigned exit) { printf("("); }
void lab_at(struct lab_frame *frame, unsigned place) { printf("."); }
void lab_leave(struct lab_frame *frame) { printf(")"); }
_Bool lab_call_fails(void) { static int calls; return calls++ % 2; }
void lab_read(unsigned place, unsigned long long value, unsigned long long bound)
{
	printf(value == bound ? "r%llu" : " %llu:%llu", value, bound);
}
)c");
  return output_of({.argv = {"sh", "-c", "gcc -O2 -Werror a.c && ./a.out"}, .cwd = scratch.path()});
}

TEST(Hooks, TellWhatAChangedFunctionComparesAndKeepItsMeaning) {
  const std::string text = R"(int printf(const char *, ...);
#define unlikely(x) __builtin_expect(!!(x), 0)
#define CONSTANT(x) (sizeof(char[(x) ? 1 : -1]))
#define ntohl(n) (n)
volatile struct { unsigned small : 3; int next; } one = { 5, 7 }, *it = &one;
static int unchanged(void) { if (it->next > 9) return 1; return 0; }
int main(void)
{
	if (unlikely(it->small>>1 >= 3 || !(one.next++ < 8 * sizeof(int))))
		return 1;
	if (it->next & 1 == 1 || (it->next > 9 ? 1 : 0) || !CONSTANT(2 > 1) || unchanged())
		return 2;
	if (ntohl(it->next)!=it->small &&
#if 1
	    it->next < 99
#endif
	    )
		if (ntohl(it->next)!=it->small) printf("=%d", it->next);
	return 0;
}
)";
  Hooks hooks;

  EXPECT_EQ(run_hooked(text, {"main"}, hooks), "( 2:3 7:32.().r8.r8 8:5 5:8.=8)");
}

TEST(Hooks, PostThatFailsNamesItsRequestAndIsNotMade) {
  const std::string text = R"(int printf(const char *, ...);
#define ENOMEM 12
#define ib_post_send(qp, work, bad) (printf("posted %s", work) < 0)
int main(void)
{
	const char *bad = "none";
	int first = ib_post_send(0, "one", &bad), second = ib_post_send(0, "two", &bad);
	printf("%d %d %s", first, second, bad);
	return 0;
}
)";
  Hooks hooks;

  EXPECT_EQ(run_hooked(text, {}, hooks), "(.posted one.0 -12 two)");
}

TEST(Hooks, LookUpThatFailsIsMadeAndUndone) {
  const std::string text = R"(int printf(const char *, ...);
#define EINVAL 22
#define ib_init_ah_attr_from_wc(device, port, wc, grh, attr) (printf("got %s", attr) < 0)
#define rdma_destroy_ah_attr(attr) printf(" put %s", attr)
int main(void)
{
	int first = ib_init_ah_attr_from_wc(0, 1, 0, 0, "one"),
	    second = ib_init_ah_attr_from_wc(0, 1, 0, 0, "two");
	printf("%d %d", first, second);
	return 0;
}
)";
  Hooks hooks;

  EXPECT_EQ(run_hooked(text, {}, hooks), "(.got onegot two put two.0 -22)");
}

TEST(Hooks, GoAlsoToTheFilesThatUseWhatIsChanged) {
  const auto code = [](const std::string& statement) {
    return "static void purge(void)\n{\n\t" + statement + "\n}\nvoid put(void)\n{\n\tpurge();\n}\n";
  };
  const auto function_with = [](const std::string& body) {
    return "void f(void)\n{\n" + body + "\n}\n";
  };
  const Texts others = {{"caller.c", function_with("put();")},
                        {"queuer.c", function_with("queue(&it->work);")},
                        {"comment.c", function_with("/* put() */")},
                        {"stranger.c", function_with("get();")}};

  EXPECT_THAT(kin_among(others, {{"a.c", code("g();")}}, {{"a.c", code("cancel(&it->work);")}}),
              ElementsAre("caller.c", "queuer.c"));
}

TEST(Hooks, HeaderHasKinHoweverManyFilesUseIt) {
  const auto code = [](const std::string& name, const std::string& body) {
    return fmt::format("static inline void {}(void)\n{{\n\t{}\n}}\n", name, body);
  };
  Texts others;
  for (const char* name : {"b.c", "c.c", "d.c", "e.c"}) others[name] = code("user", "count();");
  const auto kin_of = [&](const std::string& file) {
    return kin_among(others, {{file, code("count", "f();")}}, {{file, code("count", "g();")}});
  };

  EXPECT_EQ(kin_of("a.h").size(), kMostKin);
  EXPECT_EQ(kin_of("a.c").size(), 0U);
}

TEST(Hooks, KeepAProgramsMeaningAndItsLines) {
  const std::string text = R"(int printf(const char *, ...);
static int twice(int n) { return 2 * n; }
#define be16_to_cpu(n) ((n) + 1)
int main(void)
{
	int i = twice(1);
	if (i > 5)
		printf("never");
	else if (be16_to_cpu(i) == 3)
		do i = twice(i); while (twice(i) < 20);
	printf("=%d@%d", i, __LINE__);
	return 0;
}
)";
  Hooks hooks;

  EXPECT_EQ(run_hooked(text, {}, hooks), "(.().r3.().().().().().().=16@11)");
  const auto converts = std::ranges::find(hooks, true, &Hook::reads);
  ASSERT_NE(converts, hooks.end());
  EXPECT_EQ(converts->place(), "main:be16_to_cpu");
  EXPECT_EQ(converts->line, 9U);
}

TEST(Disturbance, OptionsAreCheckedBeforeAnyBuild) {
  EXPECT_THAT(lab({"run", "--remove", "f:g:1:fatal", "--", "true"}),
              FailsSaying(kExitLabError, "goes with --fabric ib"));
  EXPECT_THAT(lab({"run", "--hook", "/etc/passwd", "--", "true"}),
              FailsSaying(kExitLabError, "name a .c file"));
  EXPECT_THAT(lab({"run", "--guests", "2", "--fail", "f:g:1", "--", "true"}),
              FailsSaying(kExitLabError, "goes with one guest"));
}

Output disturbed(const std::string& options, const Strings& command = {}) {
  Strings arguments = {"run", "--hook", kRxeFile, "--timeout", "60"};
  append(arguments, words(options));
  if (!command.empty()) arguments.emplace_back("--");
  append(arguments, command);
  return lab(arguments);
}

TEST_F(SlowDisturbance, LeakWatchIsNamedAsTheOwnerOfItsOwnMemory) {
  EXPECT_THAT(disturbed("--no-teardown", words("grep lab_leaks /proc/vmallocinfo")), ExitsWith(0));
}

TEST_F(SlowDisturbance, CallFailsWithItsOwnError) {
  EXPECT_THAT(disturbed("--workload rc --fail rxe_cq_from_init:rxe_queue_init:1"),
              FailsSaying(1, "Cannot allocate memory"));
  EXPECT_THAT(disturbed("--workload rc --fail rxe_cq_from_init:rxe_queue_init:9999"),
              FailsSaying(kExitLabError, "N would have to be at most"));
}

TEST_F(SlowDisturbance, DeviceRefusesAPostAndAMapping) {
  const auto log_after = [](const std::string& place) {
    return disturbed("--hook drivers/nvme/host/rdma.c --workload nvme --fail " + place,
                     {"sh", "-c", "workload nvme; dmesg"})
        .out;
  };

  EXPECT_THAT(log_after("nvme_rdma_post_recv:ib_post_recv:1"),
              HasSubstr("nvme_rdma_post_recv failed with error code -12"));
  EXPECT_THAT(log_after("nvme_rdma_dma_map_req:ib_dma_map_sg:1"),
              HasSubstr("Failed to map data (-5)"));
}

// rpcrdma asks for this with no reclaim at all.
TEST_F(SlowDisturbance, AllocationThatDoesNotTryHardFailsToo) {
  EXPECT_THAT(
      disturbed(
          "--hook net/sunrpc/xprtrdma/verbs.c --workload nfs --fail rpcrdma_rep_create:kzalloc:2"),
      ExitsWith(0));
}

TEST_F(SlowDisturbance, WorkThatIsHeldCanBeCancelled) {
  const std::string cancel = "cancel_work_sync(&mc->iboe_join.work)";
  const fs::path patch = write(
      "p.diff", replacing("drivers/infiniband/core/cma.c", cancel, "WARN_ON(" + cancel + ")"));
  const auto killed_at = [&](const std::string& call) {
    return lab({"run", "--patch", patch, "--workload", "multicast", "--remove",
                "cma_iboe_join_multicast:" + call + ":1:process"});
  };

  EXPECT_THAT(killed_at("queue_work.work"), FailsSaying(kExitKernelFault, "destroy_mc"));
  EXPECT_THAT(killed_at("exit"), ExitsWith(128 + SIGKILL));
}

TEST_F(SlowDisturbance, RivalRunsWhileTheTaskPauses) {
  const std::string script =
      "echo $$ >>/tmp/copies; [ $(wc -l </tmp/copies) = 1 ] || exit; workload rc; wc -l "
      "</tmp/copies";

  EXPECT_THAT(disturbed("--workload rc --pause rxe_cq_from_init:exit:1:copy", {"sh", "-c", script}),
              Prints("2\n"));
}

TEST_F(SlowDisturbance, PortsReportChangesWhileTheTaskPauses) {
  const std::string script =
      "ibv_asyncwatch >/tmp/events & until [ -s /tmp/events ]; do sleep 0.1; done; workload rc; "
      "cat /tmp/events";

  for (const auto& [fabric, place, event] :
       {std::tuple{"ib", "rxe_cq_from_init", "CLIENT_REREGISTER"},
        {"roce", "rxe_cq_from_init", "GID_CHANGE"},
        {"iwarp", "siw_create_cq", "LID_CHANGE"}}) {
    const Output output = disturbed(
        fmt::format("--fabric {} --hook drivers/infiniband/sw/siw/siw_verbs.c --workload rc "
                    "--pause {}:exit:1:events",
                    fabric, place),
        {"sh", "-c", script});

    EXPECT_THAT(output.out, HasSubstr(event)) << fabric;
  }
}

TEST_F(SlowDisturbance, KernelThatTakesNoInterruptHasAFault) {
  const std::string line = "cq->is_user = uresp;";
  const std::string lockup =
      " if (uresp) { void spin(void *unused) { local_irq_disable(); for (;;) cpu_relax(); } "
      "smp_call_function(spin, NULL, 0); spin(NULL); }";
  const fs::path patch = write("p.diff", replacing(kRxeFile, line, line + lockup));

  EXPECT_THAT(lab({"run", "--patch", patch, "--workload", "uc", "--timeout", "5", "--pause",
                   "rxe_cq_from_init:entry:1:alone"}),
              FailsSaying(kExitKernelFault, "takes no interrupt"));
}

TEST_F(SlowDisturbance, RemovalTakesWhatItNames) {
  const std::string moment = "--workload rc --remove rxe_cq_from_init:entry:1:";

  EXPECT_THAT(disturbed(moment + "process"), ExitsWith(128 + SIGKILL));
  EXPECT_THAT(disturbed(moment + "peer"), ExitsWith(1));
  EXPECT_THAT(disturbed(moment + "address", {"sh", "-c", "workload rc; ip -4 address show lab0"}),
              Prints(""));
}

TEST_F(SlowDisturbance, TargetsGoFromConfigfs) {
  const std::string script =
      "modprobe nvmet; cd /sys/kernel/config/nvmet; mkdir subsystems/s hosts/h; "
      "ln -s $PWD/hosts/h subsystems/s/allowed_hosts; workload rc; find hosts subsystems";

  EXPECT_THAT(
      disturbed("--workload rc --remove rxe_cq_from_init:entry:1:target", {"sh", "-c", script}),
      Prints("hosts\nsubsystems\n"));
}

// That takes as long as a protocol waits for its peer.
TEST_F(SlowDisturbance, ProcessMayWaitUntilItsDeviceIsGoneButNoLonger) {
  write("mine/Kbuild", "obj-m += mine.o\n");
  write("mine/mine.c", R"(#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>
static DECLARE_COMPLETION(gone);
static DECLARE_COMPLETION(never);
static void lose(struct ib_device *device, void *data)
{
	if (!completion_done(&gone))
		ssleep(31);
	complete_all(&gone);
}
static struct ib_client client = { .name = "mine", .remove = lose };
static int await(const char *value, const struct kernel_param *param)
{
	wait_for_completion(value[0] == 'g' ? &gone : &never);
	return 0;
}
module_param_call(await, await, NULL, NULL, 0200);
static int __init begin(void) { return ib_register_client(&client); }
static void __exit end(void) { ib_unregister_client(&client); }
module_init(begin);
module_exit(end);
MODULE_LICENSE("GPL");
)");
  const auto awaiting = [&](const std::string& what, const std::string& fabric = "roce") {
    return lab({"run", "--fabric", fabric, "--hook", kRxeFile, "--timeout", "60", "--workload",
                "uc", "--pause", "rxe_cq_from_init:exit:1:alone", "--module", folder / "mine", "--",
                "sh", "-c",
                "workload uc; echo " + what +
                    " >/sys/module/mine/parameters/await & until grep -q await /proc/$!/stack; "
                    "do sleep 0.1; done"});
  };

  EXPECT_THAT(awaiting("gone"), ExitsWith(0));
  EXPECT_THAT(awaiting("gone", "ib"), ExitsWith(0));
  EXPECT_THAT(awaiting("never"), FailsSaying(kExitKernelFault, "end the command's processes"));
}

TEST_F(SlowDisturbance, WriteThatFailsInTheBackgroundIsNotWrongData) {
  EXPECT_THAT(lab({"run", "--hook", "net/sunrpc/xprtrdma/rpc_rdma.c", "--hook",
                   "net/sunrpc/xprtrdma/frwr_ops.c", "--fabric", "iwarp", "--fail",
                   "rpcrdma_prepare_send_sges:rpcrdma_prepare_readch:1", "--timeout", "60",
                   "--workload", "nfs"}),
              FailsSaying(1, "cannot flush"));
}

using DebugDisturbance = WithFolder;

// Without red zones, some of those blocks are neighbours.
TEST_F(DebugDisturbance, OverrunOfPagesAlwaysShows) {
  write("mine/Kbuild", "obj-m += mine.o\n");
  write("mine/mine.c", R"(#include <linux/gfp.h>
#include <linux/module.h>
static int overrun(const char *value, const struct kernel_param *param)
{
	unsigned long all[32], size = PAGE_SIZE << 5, end = 0;
	int i;

	for (i = 0; i < 32; i++) {
		all[i] = __get_free_pages(GFP_KERNEL, 5);
		if (i && (!end || all[i] == all[i - 1] + size))
			end = all[i - 1] + size;
	}
	pr_info("%d\n", *(char *)(end - (value[0] == 'n')));
	while (i--)
		free_pages(all[i], 5);
	return 0;
}
module_param_call(overrun, overrun, NULL, NULL, 0200);
MODULE_LICENSE("GPL");
)");
  const auto with_overrun = [&](const std::string& answer) {
    return lab({"run", "--debug", "--hook", kRxeFile, "--timeout", "120", "--workload", "uc",
                "--pause", "rxe_cq_from_init:exit:1:alone", "--module", folder / "mine", "--", "sh",
                "-c", "workload uc; echo " + answer + " >/sys/module/mine/parameters/overrun"});
  };

  EXPECT_THAT(with_overrun("no"), ExitsWith(0));
  EXPECT_THAT(with_overrun("yes"), FailsSaying(kExitKernelFault, "out-of-bounds in overrun"));
}

// The transport sends again what has a wrong checksum, so only a right one gets wrong data through.
TEST_F(SlowDisturbance, AlteredPacketArrivesOnEachFabric) {
  for (const char* options : {"--fabric roce --tamper rc-send-first:1:100=deadbeef",
                              "--fabric ib --tamper rc-send-first:1:100=deadbeef"}) {
    EXPECT_THAT(disturbed(std::string("--workload rc ") + options),
                FailsSaying(1, "wrong data in "))
        << options;
  }
  EXPECT_THAT(disturbed("--workload rc --tamper rc-send-first:1:delay"), ExitsWith(0));
  EXPECT_THAT(disturbed("--workload uc --tamper uc-send-first:1:drop"), ExitsWith(1));
  EXPECT_THAT(disturbed("--workload rc --fabric iwarp --tamper tcp:1:0=ff"),
              FailsSaying(1, "CM event"));
}

TEST_F(SlowDisturbance, ProgramMakesItsRequestsCarelessly) {
  const Strings add = {
      "sh", "-c",
      "ip link add x0 type dummy; rdma link add r type rxe netdev x0; ls /sys/class/infiniband"};

  EXPECT_THAT(disturbed("--misuse netlink-newlink:1:4=ffff", add), Prints("rxe0\n"));
  EXPECT_THAT(disturbed("--workload rc --misuse ucma-listen:1:0=ffffffff"),
              FailsSaying(1, "Invalid argument"));
  EXPECT_THAT(disturbed("--workload rds --misuse rds-send:1:0=ffff"),
              FailsSaying(1, "cannot send over RDS: Invalid argument"));
  EXPECT_THAT(disturbed("--misuse sysfs-write:1:cut=3",
                        {"sh", "-c", "f=/sys/class/net/lab0/ifalias; echo whole >$f; cat $f"}),
              Prints("who\n"));
}

TEST_F(SlowDisturbance, WorkRequestIsAlteredInItsSharedQueue) {
  const size_t key = offsetof(rxe_send_wqe, dma.sge) + offsetof(rxe_sge, lkey);

  EXPECT_THAT(disturbed(fmt::format("--workload rc --misuse post-send:1:{}=ffffff7f", key)),
              FailsSaying(1, "local protection error"));
}

TEST_F(SlowDisturbance, RequestThatIsLeftOutOrDelayedIsSo) {
  const Strings send = {"sh", "-c",
                        "f=/sys/class/net/lab0/ifalias; echo a >$f; echo b >$f; cat $f"};

  EXPECT_THAT(disturbed("--misuse sysfs-write:2:drop", send), Prints("a\n"));
  EXPECT_THAT(disturbed("--misuse sysfs-write:1:delay", send), Prints("a\n"));
}

// The first bytes of this method are the QP's capabilities, to which it only points.
TEST_F(SlowDisturbance, WhatAMethodPointsToIsAltered) {
  EXPECT_THAT(disturbed("--workload rc --misuse qp-method-0:1:0=00040000"), ExitsWith(0));
  EXPECT_THAT(disturbed("--workload rc --misuse qp-method-0:1:0=ffffff7f"),
              FailsSaying(1, "Invalid argument"));
}

}  // namespace
}  // namespace rdmalab
