// SPDX-License-Identifier: GPL-2.0
#include "suite/backport_bench.h"

#include <fcntl.h>

namespace rdmalab {
namespace {

constexpr int kBenchCommits = 100'000, kBenchPicks = 80, kBenchFiles = 400;

// For git fast-import. Each message claims a commit and every third fixes one, as in a stable tree.
void write_history(const Fd& file, int commits) {
  for (int i = 0; i < commits + kBenchPicks; ++i) {
    const int number = i % kBenchFiles;
    const uint32_t scattered = static_cast<uint32_t>(i) * 0x9e3779b1U;
    const std::string message = fmt::format(
        "RDMA/bench: Change {0}\n\n[ Upstream commit {1:08x}{0:032x} ]\n\n"
        "A message has some lines that say why, and most of\nthem name no other commit.\n\n{2}"
        "Link: https://example.org/r/20260101{0:06}.1-1-author@example.org\n"
        "Acked-by: A Reviewer <reviewer@example.org>\n",
        i, scattered,
        i % 3 == 0 ? fmt::format("Fixes: {:08x}beef (\"RDMA/bench: Long ago\")\n", ~scattered)
                   : "");
    const std::string content = fmt::format("int file = {};\nint change = {};\n", number, i);
    write_all(
        file.get(),
        fmt::format("commit refs/heads/main\ncommitter A <a@example.org> {} +0000\ndata {}\n{}"
                    "M 644 inline {}/{}.c\ndata {}\n{}\n",
                    1'600'000'000 + i, message.size(), message, number / 20, number, content.size(),
                    content),
        "cannot write a history");
  }
}

struct Cost {
  double seconds, mib;
};

// A tree of `commits`, and an upstream that has the picks too.
class BenchTrees {
 public:
  explicit BenchTrees(int commits) {
    const Fd history = memory_file();
    write_history(history, commits);
    lseek(history.get(), 0, SEEK_SET);
    cost({"git", "init", "-q", "--bare", "-b", "main", "upstream"});
    cost({"git", "-C", "upstream", "fast-import", "--quiet"}, history.get());
    cost({"git", "clone", "-q", "upstream", "tree"});
  }

  Cost log() const { return rewound({"git", "-C", "tree", "log"}); }
  Cost cherry_pick() const {
    return rewound({"git", "-C", "tree", "cherry-pick", start_ + "..origin/main"});
  }
  Cost backport() const {
    return rewound({install::executable(), "backport", "--tree", "tree", "--upstream", "upstream",
                    fmt::format("main~{}..main", kBenchPicks)});
  }

 private:
  Cost rewound(const Strings& argv) const {
    cost({"git", "-C", "tree", "reset", "-q", "--hard", start_});
    return cost(argv);
  }

  Cost cost(const Strings& argv, int in = -1) const {
    const Fd null = open_file("/dev/null", O_WRONLY);
    const Clock::time_point start = Clock::now();
    Process process({argv,
                     {{"GIT_CONFIG_GLOBAL", "/dev/null"},
                      {"GIT_COMMITTER_NAME", "A"},
                      {"GIT_COMMITTER_EMAIL", "a@example.org"}},
                     scratch_.path(),
                     in,
                     null.get()});
    if (process.wait() != 0) throw Error("{} failed", join(argv, " "));
    return {seconds_since(start), static_cast<double>(process.peak_kib()) / 1024};
  }

  ScratchFolder scratch_;
  const std::string start_ = fmt::format("origin/main~{}", kBenchPicks);
};

void measure_backport(Session& session) {
  const BenchTrees trees(kBenchCommits);
  const Cost log = trees.log(), git = trees.cherry_pick(), ours = trees.backport();
  session.measured("git log", "s", log.seconds);
  session.measured("git cherry-pick", "s", git.seconds);
  session.measured("backport", "s", ours.seconds);
  session.measured("backport over 3 logs and 10 cherry-picks", "times",
                   ours.seconds / (3 * log.seconds + 10 * git.seconds));
  session.measured("backport's memory", "MiB", ours.mib);
  session.measured("backport's memory over that for half the history", "times",
                   ours.mib / BenchTrees(kBenchCommits / 2).backport().mib);
}

}  // namespace

Suite backport_benchmark() {
  return on_patched({"", {"backport"}, measure_backport});
}

}  // namespace rdmalab
