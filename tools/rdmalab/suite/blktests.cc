// SPDX-License-Identifier: GPL-2.0
#include "suite/blktests.h"

#include "base/pattern.h"
#include "suite/benchmark.h"
#include "vm/root.h"

namespace rdmalab {
namespace {

const Strings kUsualGroups = {"nvme", "srp", "rnbd"};
// Debian's udev and multipath-tools would start services on the user's machine.
constexpr const char* kBlktestsRoot = "debian:bookworm";
constexpr const char* kBlktestsTools =
    "udev gawk fio nvme-cli multipath-tools dmsetup sg3-utils e2fsprogs xfsprogs lsof psmisc "
    "bsdextrautils keyutils";
constexpr uint64_t kScratchMib = 8 << 10;
constexpr uint64_t kBlktestsMemoryMib = 2 << 10;

// Some tests need a disk's file system for their files. The checkout's own config has the last word
// on sizes, but the disks that it names are the host's. blktests cannot read a release such as
// 6.12.122+deb12, so it gets another name for that.
constexpr const char* kMachineScript = R"sh(
modprobe ext4
[ -e /dev/loop-control ] || mknod /dev/loop-control c 10 237
mkdir /run/blktests
mkfs.ext4 -q -O ^has_journal -T largefile "${RDMALAB_DISKS##* }"
mount -o noinit_itable "${RDMALAB_DISKS##* }" /run/blktests
/lib/systemd/systemd-udevd --daemon
cat >/run/blktests/config <<'END'
[ ! -r config ] || . ./config
: "${NVME_IMG_SIZE:=${nvme_img_size:-64M}}" "${NVME_NUM_ITER:=${nvme_num_iter:-20}}"
unset nvme_img_size nvme_num_iter nvme_trtype use_rxe USE_RXE
TEST_DEVS=() TEST_CASE_DEV_ARRAY=() NVMET_TRTYPES=rdma
[ "$RDMALAB_FABRIC" = iwarp ] || USE_RXE=1
END
release=$(uname -r)
plain=${release//+/-}
[ "$plain" != "$release" ] || exit 0
ln -s "$release" "/lib/modules/$plain"
ln -s "config-$release" "/boot/config-$plain"
printf 'uname() { if [ "$*" = -r ]; then echo %q; else command uname "$@"; fi; }\n' "$plain" \
    >>/run/blktests/config
)sh";

Strings check_command(const fs::path& checkout, const std::string& test) {
  return {
      "env", "-C", checkout, "./check", "-c", "/run/blktests/config", "-o", "/run/blktests/results",
      test};
}

void make_machine(const fs::path& checkout, Leg& leg) {
  if (leg.root.empty()) leg.root = kBlktestsRoot;
  if (is_debian_root(leg.root)) append(leg.packages, words(kBlktestsTools));
  leg.overlay = true;
  leg.visible.push_back(checkout);
  leg.machine.disks.push_back({kScratchMib});
  leg.machine.memory_mib = std::max(leg.machine.memory_mib, kBlktestsMemoryMib);
  leg.setup.push_back({"bash", "-ec", kMachineScript});
}

Result run_blktest(Guest& guest, const Strings& argv, std::chrono::seconds limit) {
  std::string output;
  const Outcome outcome = guest.run(job_into(output, argv), limit);
  Result result = blktests_result(output, outcome.status);
  if (!outcome.clean()) result.detail = trim(output);
  result.outcome = outcome;
  return result;
}

void prepare_blktests(const fs::path& path, Leg& leg) {
  if (path.empty())
    throw Error("blktests is not packaged; name your built checkout, as in --suite blktests=DIR");
  if (access((path / "check").c_str(), X_OK) != 0 || !is_folder(path / "tests"))
    throw Error("--suite blktests={}: it has no executable \"check\" beside a folder \"tests\"",
                path.string());
  if (fs::exists(path / "src/discontiguous-io.cpp") && !fs::exists(path / "src/discontiguous-io"))
    throw Error("--suite blktests={}: it is not built; run make there", path.string());
  leg.build.kernel.additions.fragments.insert("storage");
}

Suites blktests_suites(const SuiteRequest& request) {
  static const Pattern kTest("^([^/]+)/[0-9]{3}$");
  const fs::path checkout = fs::canonical(request.path);
  if (fs::exists(checkout / "config") && contains(read_file(checkout / "config"), "_DEV"))
    progress("the devices in the config of blktests are the host's, so the guests leave them out");
  Strings tests;
  for (const std::string file : files_below(checkout / "tests")) {
    const Strings found = kTest.find(file);
    if (!found.empty() &&
        (contains(kUsualGroups, found[1]) || contains(":" + request.filter, ":" + found[1] + "/")))
      tests.push_back(file);
  }
  const auto run = [=](Guest& guest, const std::string& test, std::chrono::seconds limit) {
    return run_blktest(guest, check_command(checkout, test), limit);
  };
  return dealt_out({kBlktests.name,
                    tests,
                    {kRoce.name, kIwarp.name},
                    run,
                    [=](Leg& leg) { make_machine(checkout, leg); },
                    true},
                   request);
}

// ./check prints the name of a test when it has seen to all that the group and the test need.
void measure_blktests(Session& session, const fs::path& checkout) {
  // The first start makes the root and the snapshot.
  session.guest();
  session.running.clear();
  const auto start = Clock::now();
  std::optional<std::chrono::duration<double>> waited;
  std::string output;
  const Job::Sink keep = [&](std::string_view data) {
    if (contains(output += data, "srp/001 ") && !waited) waited = Clock::now() - start;
  };
  const Outcome outcome = session.guest().run(
      {.argv = check_command(checkout, "srp/001"), .out = keep, .err = keep}, session.timeout);
  if (!waited || blktests_result(output, status_of(outcome)).verdict != Verdict::kPassed)
    throw Error("srp/001 of blktests did not pass:\n{}", indent(output, "  "));
  session.measured("snapshot to the start of srp/001", "s", waited->count());
}

Suite blktests_benchmark(const fs::path& checkout) {
  return on_patched({"",
                     {"blktests"},
                     [=](Session& session) { measure_blktests(session, checkout); },
                     [=](Leg& leg) { make_machine(checkout, leg); }});
}

}  // namespace

Result blktests_result(const std::string& output, int status) {
  static const Pattern kStatus(R"(^[a-z0-9_-]+/[0-9*]{3} .*\[(passed|failed|not run)\]$)");
  Strings seen, reasons;
  for (const std::string& line : lines(output)) {
    if (const Strings found = kStatus.find(line); !found.empty()) {
      seen.push_back(found[1]);
    } else if (!seen.empty() && seen.back() == "not run" && line.starts_with("    ") &&
               !trim(line).starts_with("runtime") && !contains(reasons, trim(line))) {
      reasons.push_back(trim(line));
    }
  }
  if (contains(seen, "failed")) return {"", Verdict::kFailed, trim(output), {}, true};
  if (status != 0)
    return {"", Verdict::kFailed,
            trim(fmt::format("./check ended with status {}\n{}", status, output))};
  if (contains(seen, "passed")) return {"", Verdict::kPassed};
  if (!seen.empty()) return {"", Verdict::kSkipped, join(reasons, "; ")};
  return {"", Verdict::kSkipped,
          trim(output).empty() ? "it needs a device in TEST_DEVS" : trim(output)};
}

const SuiteKind kBlktests = {"blktests", prepare_blktests, blktests_suites, blktests_benchmark};

}  // namespace rdmalab
