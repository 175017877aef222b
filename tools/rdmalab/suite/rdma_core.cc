// SPDX-License-Identifier: GPL-2.0
// rdma-core's Python tests, which qemu/unittest/server.py runs in a guest.

#include "base/codec.h"
#include "base/hash.h"
#include "base/install.h"
#include "base/json.h"
#include "kernel/debian.h"
#include "suite/benchmark.h"
#include "suite/outside.h"
#include "vm/root.h"

namespace rdmalab {
namespace {

constexpr const char* kPyverbs = "python3-pyverbs";
constexpr const char* kPackagedTests = "usr/share/doc/rdma-core/tests";
constexpr const char* kPython = "/usr/bin/python3";
constexpr size_t kKeptCopies = 8;
constexpr size_t kMostTestFiles = 5000;
const fs::path kServerFolder = "/run/rdmalab/unittest";

// `checkout` is empty for the tests of the package.
void add_python(const fs::path& checkout, Leg& leg) {
  leg.visible.push_back(install::data("qemu/unittest"));
  if (!checkout.empty()) leg.visible.push_back(checkout);
  // It goes with any other root's own libibverbs, so that root must have it.
  if (is_debian_root(leg.root) || (leg.root.empty() && checkout.empty()))
    leg.packages.emplace_back(kPyverbs);
}

Strings server_command(const fs::path& tests, const fs::path& checkout) {
  Strings argv = {kPython, install::data("qemu/unittest/server.py"), tests / "run_tests.py",
                  kServerFolder};
  if (!checkout.empty()) argv.push_back(checkout / "build/python");
  return argv;
}

fs::path original_tests(Cache& cache, const Leg& leg, const fs::path& checkout) {
  if (!checkout.empty()) return checkout / "tests";
  fs::path tests = (leg.root.empty() ? unpacked_package(cache, leg.arch(), kPyverbs)
                                     : root_folder(cache, leg.arch(), leg.root, leg.packages)) /
                   kPackagedTests;
  if (is_folder(tests)) return tests;
  throw Error("the guest's root has no /{}; install {} there, or use --suite rdma-core=DIR",
              kPackagedTests, kPyverbs);
}

// A copy in the cache, with the file "names" beside it. Debian compresses some of the files. The
// guest that lists the tests also leaves their byte code, which saves each later one the time.
fs::path ready_tests(Lab& lab, const Leg& given, const fs::path& checkout) {
  Leg leg{.build = given.build, .root = given.root, .packages = given.packages};
  leg.build.modules.clear();
  add_python(checkout, leg);
  const fs::path original = original_tests(lab.cache(), leg, checkout);
  std::map<fs::path, std::string> files;
  Hash key = Hash().add(original.native()).add(leg.root).add_folder(install::data("qemu/unittest"));
  for (fs::path file : sources_below(original, kMostTestFiles)) {
    const std::string text = decompress(read_file(original / file));
    if (file.extension() == ".gz") file.replace_extension();
    if (file.extension() != ".pyc") key.add(file.native()).add(files[file] = text);
  }
  const auto fill = [&](const Cache::BuildDir& dir) {
    for (const auto& [file, text] : files) put_file(dir.folder / "tests" / file, text);
    leg.machine.writable = {dir.folder};
    const auto guest = std::move(lab.start(leg, lab.module_set(leg.build), kLongestRequest)[0]);
    progress("listing rdma-core's tests (once)");
    guest->output_of(server_command(dir.folder / "tests", checkout), 5 * kLongestRequest);
    write_file(dir.folder / "names",
               guest->output_of({"cat", kServerFolder / "names"}, kLongestRequest));
    lab.cache().prune("suites", kKeptCopies);
  };
  return lab.cache().entry("suites/rdma-core-" + key.hex(), fill) / "tests";
}

Result python_result(const Json& answer) {
  if (answer.contains("missing"))
    return {"", Verdict::kError, "", {.error = "the guest does not find this test\n"}};
  const std::string output = answer.value("output", "");
  if (!answer.contains("failures")) {
    return {"", Verdict::kFailed,
            trim(fmt::format("the test's process ended with status {}\n{}",
                             answer.value("status", 0), output))};
  }
  const std::string failures = join(answer.at("failures"), "");
  if (!failures.empty())
    return {"",
            Verdict::kFailed,
            trim(output + failures),
            {.status = 1},
            !contains(failures, ", in setUp")};
  const Strings skips = answer.at("skips");
  return skips.empty() ? Result{"", Verdict::kPassed}
                       : Result{"", Verdict::kSkipped, trim(skips[0])};
}

Result run_python_test(Guest& guest, const std::string& test, std::chrono::seconds limit) {
  std::string answer = "{}";
  const Outcome outcome = guest.watch(limit, [&] {
    guest.channel().write(kServerFolder / "request", test);
    answer = guest.channel().read(kServerFolder / "answer");
    return 0;
  });
  Result result = answer == "{}" ? Result() : python_result(Json::parse(answer));
  result.outcome += outcome;
  return result;
}

void prepare_rdma_core(const fs::path& path, Leg& leg) {
  if (leg.root.empty()) install::require({"python"});
  if (path.empty()) return;
  if (!fs::exists(path / "tests/run_tests.py"))
    throw Error("--suite rdma-core={}: it has no tests/run_tests.py", path.string());
  if (!is_folder(path / "build/python/pyverbs")) {
    throw Error(
        "--suite rdma-core={}: it has no build/python/pyverbs; install Cython, and run its "
        "build.sh",
        path.string());
  }
}

Suites rdma_core_suites(const SuiteRequest& request) {
  const fs::path checkout = request.path.empty() ? fs::path() : fs::canonical(request.path);
  const fs::path tests = ready_tests(request.lab, request.legs.at(0), checkout);
  const std::string shown = checkout.empty() ? fs::path("/") / kPackagedTests : checkout / "tests";
  const auto run = [=](Guest& guest, const std::string& test, std::chrono::seconds limit) {
    Result result = run_python_test(guest, test, limit);
    result.detail = replace_all(result.detail, tests.native(), shown);
    return result;
  };
  const auto adapt = [=](Leg& leg) {
    add_python(checkout, leg);
    leg.setup.push_back(server_command(tests, checkout));
  };
  return dealt_out(
      {kRdmaCore.name, lines(read_file(tests.parent_path() / "names")), fabric_names(), run, adapt},
      request);
}

void measure_rdma_core(Session& session) {
  install::require({"python"});
  const fs::path tests = ready_tests(session.lab, session.leg, {});
  const auto check = [](const Output& run, const char* sign) {
    if (!contains(run.out + run.err, sign))
      throw Error("rdma-core's suite did not run to its end:\n{}", indent(run.err, "  "));
  };
  const double bare = seconds_for([&] {
    check(capture(tool_on(
              session, "run",
              {"--package", kPyverbs, "--", kPython, tests / "run_tests.py", "--dev", "rxe0"})),
          "\nRan ");
  });
  const double ours = seconds_for([&] {
    check(capture(tool_on(session, "test", {"--fabric", kRoce.name, "--suite", kRdmaCore.name})),
          " passed, ");
  });
  session.measured("rdma-core's suite, bare", "s", bare);
  session.measured("rdma-core's suite through --suite", "s", ours);
  session.measured("--suite over bare", "times", ours / bare);
}

}  // namespace

const SuiteKind kRdmaCore = {"rdma-core", prepare_rdma_core, rdma_core_suites, [](const fs::path&) {
                               return on_patched({"", {"pyverbs"}, measure_rdma_core});
                             }};

}  // namespace rdmalab
