// SPDX-License-Identifier: GPL-2.0
#include "base/step.h"

#include <fcntl.h>

#include <mutex>

namespace rdmalab {
namespace {

constexpr size_t kExcerptLines = 12;
constexpr std::chrono::seconds kProgressInterval{30};
constexpr uintmax_t kNearlyFull = 1 << 20;

bool names_a_cause(const std::string& line) {
  static const Strings kSigns = {"error: ",
                                 "ERROR: ",
                                 "Error: ",
                                 "FAILED",
                                 "undefined reference",
                                 "multiple definition",
                                 "not found",
                                 "No rule to make",
                                 ". Stop.",
                                 ".  Stop."};
  return line.starts_with("E: ") ||
         std::ranges::any_of(kSigns, [&](const auto& sign) { return contains(line, sign); });
}

size_t files_compiled(const std::string& log) {
  return static_cast<size_t>(std::ranges::count_if(
      lines(log), [](const auto& line) { return line.starts_with("  CC "); }));
}

std::string failure_excerpt(const std::string& log) {
  const Strings all = lines(log);
  Strings chosen;
  for (auto line = all.begin(); line != all.end() && chosen.size() < kExcerptLines; ++line) {
    // A script's last words may take several lines.
    if (line->starts_with("error: ")) {
      chosen.push_back(line->substr(7));
      chosen.insert(chosen.end(), line + 1, all.end());
      break;
    }
    if (names_a_cause(*line)) chosen.push_back(*line);
  }
  if (!chosen.empty()) return join(chosen, "\n");
  // After its first failure, make lets the other jobs finish.
  auto end = std::ranges::find_if(all, [](const auto& line) { return contains(line, ": *** "); });
  if (end != all.end()) ++end;
  return join(Strings(end - std::min<long>(end - all.begin(), kExcerptLines), end), "\n");
}

}  // namespace

void progress(const std::string& text) {
  // Nothing depends on this line, so its failure is no error.
  fprintf(stderr, "rdmalab: %s\n", text.c_str());
}

void progress_once(const std::string& text) {
  static std::mutex mutex;
  static std::set<std::string> told;
  const std::scoped_lock guard(mutex);
  if (told.insert(text).second) progress(text);
}

Step::Step(std::string title, fs::path log, int lock)
    : title_(std::move(title)),
      path_(std::move(log)),
      log_(open_file(path_, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND)),
      lock_(lock) {
  progress(title_);
}

void Step::expect_files(size_t count) {
  files_ = count == 0 ? 0 : files_compiled(read_file(path_)) + count;
}

void Step::run(Command command) {
  command.out = command.err = log_.get();
  command.env["LC_ALL"] = "C";
  // rdmalab may itself run under make.
  command.env["MAKEFLAGS"] = command.env["MAKELEVEL"] = "";
  // Kbuild names its own compiler, so ccache stands in under that name.
  for (const char* links : {"/usr/lib/ccache", "/usr/lib64/ccache"}) {
    if (is_folder(links)) command.env["PATH"] = fmt::format("{}:{}", links, environment("PATH"));
  }
  if (lock_ >= 0) command.inherit.push_back(lock_);

  Process process(command);
  while (!process.wait_for(kProgressInterval)) {
    const size_t files = files_compiled(read_file(path_));
    const auto elapsed = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start_);
    std::string done = files > 0 ? fmt::format(", {} files compiled", files) : "";
    // Linking compiles a few that nobody can foresee.
    if (files_ > 0)
      done += fmt::format(", {}% of about {}", std::min<size_t>(100 * files / files_, 99), files_);
    progress(fmt::format("still {}: {} s{}", title_, elapsed.count(), done));
  }
  if (process.wait() == 0) return;

  // On a full disk the log may lack the message that says so.
  const std::string log = read_file(path_);
  if (contains(log, "No space left on device") || fs::space(path_).available < kNearlyFull)
    throw std::system_error(ENOSPC, std::generic_category(), title_);
  throw Error("{} failed:\n{}The whole log is {}", title_, indent(failure_excerpt(log), "  "),
              path_.string());
}

}  // namespace rdmalab
