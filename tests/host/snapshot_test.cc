// SPDX-License-Identifier: GPL-2.0
// How QEMU is started, and how guests are saved and restored.

#include "host/patches.h"
#include "vm/accelerator.h"

namespace rdmalab {
namespace {

class LabSnapshot : public WithFolder {
 protected:
  // The tool with a cache that has the usual one's builds, and snapshots of its own.
  Command alone(const Strings& arguments) const {
    const Cache usual;
    fs::create_directories(cache);
    for (const char* kind : {"kernels", "sets", "work", "locks", "patched", "indexes"}) {
      fs::create_directories(usual.root() / kind);
      if (!fs::exists(cache / kind))
        fs::create_directory_symlink(usual.root() / kind, cache / kind);
    }
    Command command = tool_command(arguments);
    command.env["XDG_CACHE_HOME"] = cache.parent_path();
    return command;
  }

  // Makes `command` start QEMU through a script, in which $qemu is the real one.
  void wrap_qemu(Command& command, const std::string& script) const {
    fs::permissions(write(host_architecture().qemu, "#!/bin/sh\n" + script), fs::perms::owner_all);
    command.env["qemu"] = find_program(host_architecture().qemu);
    command.env["PATH"] = folder.string() + ":" + environment("PATH");
  }

  void SetUp() override { ASSERT_THAT(in_guest("true"), ExitsWith(0)); }

  fs::path cache = scratch.path() / "cache/rdmalab";
};

using SlowSnapshot = LabSnapshot;

TEST_F(LabSnapshot, RestoredGuestHasTodaysFilesTimeAndRandomness) {
  const auto look = [&](const std::string& content) {
    write("file", content + "\n");
    return lines(
        in_guest("cat file; date +%s; od -An -N16 -x /dev/urandom; ls /run; touch /run/left", {},
                 folder)
            .out);
  };

  const Strings first = look("first");
  const time_t before = time(nullptr);
  const Strings second = look("second");

  ASSERT_EQ(second.size(), 3U);
  EXPECT_EQ(second[0], "second");
  EXPECT_GE(std::stol(second[1]), before - 1);
  EXPECT_NE(second[2], first.at(2));
}

TEST_F(SlowSnapshot, RunOutlivesTheFileOfItsTool) {
  Command run = alone({"run", "--", "printenv", "RDMALAB_DEV"});
  run.argv.insert(run.argv.begin(), {"sh", "-ec", R"(
copy=$0.$$; cp "$0" "$copy"; exec 3<"$copy"; rm "$copy"; exec /proc/self/fd/3 "$@")"});

  EXPECT_THAT(capture(run), Prints("rxe0\n"));
}

TEST_F(SlowSnapshot, DamagedOneDoesNoHarm) {
  const Command run = alone({"run", "--", "printenv", "RDMALAB_DEV"});
  ASSERT_THAT(capture(run), ExitsWith(0));
  for (const auto& snapshot : fs::directory_iterator(cache / "snapshots"))
    fs::resize_file(snapshot.path() / "state", 1000);

  EXPECT_THAT(capture(run), Prints("rxe0\n"));
  EXPECT_THAT(capture(run), ExitsWith(0));
  for (const auto& snapshot : fs::directory_iterator(cache / "snapshots"))
    EXPECT_GT(fs::file_size(snapshot.path() / "state"), 1000U);
}

TEST_F(SlowSnapshot, DeathOfQemuIsToldAndSparesIt) {
  Command run = alone({"run", "--", "true"});
  // The wrapper is part of a snapshot's key, so only its input changes from here on.
  wrap_qemu(run, R"(eval "$death"; exec "$qemu" "$@")");
  ASSERT_THAT(capture(run), ExitsWith(0));
  const std::map<std::string, std::string> deaths = {
      {"kill -9 $$", "QEMU was killed by SIGKILL"},
      {"echo cannot set up guest memory >&2; exit 1", "cannot set up guest memory"}};

  for (const auto& [death, cause] : deaths) {
    run.env["death"] = death;
    EXPECT_THAT(capture(run), FailsSaying(kExitLabError, cause));
    EXPECT_TRUE(fs::exists(fs::directory_iterator(cache / "snapshots")->path() / ".complete"));
  }
}

TEST_F(SlowSnapshot, GuestThatCannotBeSavedBootsAfresh) {
  Command run = alone({"run", "--", "echo", "fine"});
  // Without room to write, QEMU's saving fails.
  wrap_qemu(run, R"(trap '' XFSZ; ulimit -f 100; exec "$qemu" "$@")");
  const Output output = capture(run);

  EXPECT_THAT(output, Prints("fine\n"));
  EXPECT_THAT(output.err, HasSubstr("booting afresh, because no snapshot can be made"));
}

TEST_F(SlowSnapshot, NeedsNothingThatQemuHasDeprecated) {
  Command run = alone({"run", "--disk", "1M", "--", "echo", "fine"});
  wrap_qemu(run, R"(exec "$qemu" "$@" 2>> "$0.log" \
    -compat deprecated-input=reject,deprecated-output=hide)");

  for (int round = 0; round < 2; ++round) {
    const Output output = capture(run);
    EXPECT_THAT(output, Prints("fine\n"));
    EXPECT_THAT(output.err, Not(HasSubstr("afresh")));
  }
  EXPECT_THAT(read_file(folder / (host_architecture().qemu + ".log")),
              Not(HasSubstr("deprecated")));
}

TEST_F(LabSnapshot, DeathOfQemuDuringACommandIsTold) {
  EXPECT_THAT(capture({{"bash", "-c", R"(coproc { exec "$0" run -- sh -c 'echo up; sleep 1000'; }
                        tool=$COPROC_PID; read -r <&$COPROC; pkill -TERM -P $tool; wait $tool)",
                        tool()}}),
              FailsSaying(kExitLabError, "QEMU was killed\n"));
}

// A tracepoint that writes to a full pipe holds QEMU just after it has reported the end.
TEST_F(SlowSnapshot, SavingWaitsForAQemuThatIsSlowToFinish) {
  Command run = alone({"run", "--", "echo", "fine"});
  wrap_qemu(run, R"(pipe=$0.$$; mkfifo "$pipe"
    {
      head -c 64K /dev/zero
      for i in $(seq 200); do grep -qs pipe_write /proc/$$/task/*/wchan && touch "$0.held" && break; sleep 0.1; done
      sleep 0.5; head -c 64K > /dev/null
    } 0<> "$pipe" 1>&0 &
    exec "$qemu" "$@" -trace migration_thread_after_loop -D "$pipe")");

  EXPECT_THAT(capture(run), Prints("fine\n"));
  EXPECT_TRUE(fs::exists(folder / (host_architecture().qemu + ".held")));
}

TEST_F(SlowSnapshot, OneServesCrowdedAndLoneGuestsAlike) {
  if (cpu_count() < 2) GTEST_SKIP() << "on one core every guest is crowded";
  Command run = alone({"run", "--", "nproc"});
  wrap_qemu(run, R"(echo "$*" | grep -oE 'thread=single|-incoming' | xargs >> "$0.log"
    exec "$qemu" "$@")");
  run.env["RDMALAB_ACCEL"] = "tcg";

  for (const char* guests : {"1000", "1", "1000"}) {
    run.env["RDMALAB_GUESTS"] = guests;
    EXPECT_THAT(capture(run), Prints("2\n"));
  }

  EXPECT_THAT(lines(read_file(folder / (host_architecture().qemu + ".log"))),
              testing::ElementsAre("thread=single", "-incoming", "thread=single -incoming"));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(cache / "snapshots")), 3)
      << "one for each stage";
  run.env["RDMALAB_GUESTS"] = "many";
  EXPECT_THAT(capture(run), FailsSaying(kExitLabError, "RDMALAB_GUESTS=many"));
}

TEST_F(LabSnapshot, EditedModuleGoesIntoAWarmGuestAndHasTheVerdictOfAColdOne) {
  const std::string warning =
      replacing("drivers/infiniband/sw/rxe/rxe.c", "\tpr_info(\"loaded\\n\");", "\tWARN_ON(1);");
  const auto run = [&](const std::string& patch, const char* option) {
    return in_guest("true",
                    {"--patch", write("fix.patch", patch), option, "--log", folder / "log"});
  };
  // No two boots have the same times in their logs.
  const auto boot = [&] { return text_between(read_file(folder / "log"), "[", "9pnet"); };
  ASSERT_THAT(run(marking(kRxeFile), "--teardown"), ExitsWith(0));
  const std::string first = boot();

  EXPECT_THAT(run(warning, "--teardown"), FailsSaying(kExitKernelFault, "rxe_module_init"));
  EXPECT_EQ(boot(), first);
  EXPECT_THAT(run(warning, "--cold"), FailsSaying(kExitKernelFault, "rxe_module_init"));
  EXPECT_NE(boot(), first);
}

// tools/dev/nested.sh gives this a machine that has KVM.
TEST(SlowKvm, IsUsedAndItsGuestsAreRestored) {
  const std::string script = "dmesg | grep -e 'Hypervisor detected' -e 'Run /init'";
  const std::string first = in_guest(script).out;

  EXPECT_THAT(first, HasSubstr("Hypervisor detected: KVM\n"));
  // Another boot would have another time.
  EXPECT_EQ(in_guest(script).out, first);
}

TEST(SlowKvm, VerifiesTheFeatures) {
  EXPECT_THAT(lab({"verify"}).out, testing::EndsWith("24 of 24 as specified\n"));
}

TEST(Accelerator, NeedsTheCpusWord) {
  if (host_architecture().kvm_flags.empty()) GTEST_SKIP() << "this kind of CPU has no such word";
  EXPECT_TRUE(cpu_can_virtualise("model name : x\nflags\t\t: fpu svm sse\n"));
  EXPECT_TRUE(cpu_can_virtualise("flags : vmx\n"));
  EXPECT_FALSE(cpu_can_virtualise("flags : fpu svm_lock\nmodel name : vmx\n"));
}

}  // namespace
}  // namespace rdmalab
