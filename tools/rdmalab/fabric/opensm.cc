// SPDX-License-Identifier: GPL-2.0
// Starts OpenSM, waits for as long as it gets on, and hears what it says.

#include "fabric/opensm.h"

#include <thread>

#include "base/codec.h"
#include "kernel/apt.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

// Progress is a port that becomes active, or so much work by OpenSM, in hundredths of a second.
constexpr int64_t kLeastWork = 50;
constexpr auto kLongestStall = 30s;
constexpr auto kLongestPause = 250ms;
constexpr auto kLongestAnswer = 120s;
constexpr size_t kMostFailedSweeps = 5;
constexpr size_t kMostQuoted = 8;

constexpr const char* kSubnetUp = "SUBNET UP";
// A policy is optional, and manager_files() has a note on one that was named.
constexpr const char* kNoPolicy = "Failed opening QoS policy file";
constexpr const char* kRouted = "tables configured on all switches";
constexpr const char* kFailedSweep = "Errors during initialization";
// After the first three, OpenSM would go on without a file, and the user believe it in force.
const Strings kRefusals = {"Error in QoS Policy File", "Error(s) in QoS policy file", "PARSE ERROR",
                           "No routing engine able"};
const Strings kComplaints = {"Unrecognized token",     "Invalid Cached Option",
                             "Warning: Cached Option", "Parsing error",
                             "cannot open file",       "Cannot find or setup"};

// Level 1 is an error. The last is of a port in a partition.
const Strings kLoggedComplaints = {"] 0x01 -> ", kFailedSweep, "PARSE WARN", " not found"};

bool has_any(const std::string& line, const Strings& signs) {
  return std::ranges::any_of(signs, [&](const std::string& sign) { return contains(line, sign); });
}

// What OpenSM has printed and logged.
class Words {
 public:
  explicit Words(Channel& guest)
      : printed_(guest.read(kManagerFolder / "opensm.out")),
        log_(guest.read(kManagerFolder / "opensm.log")) {}

  bool is_up() const { return contains(log_, kSubnetUp); }

  bool is_refusal() const {
    const Strings all = lines(log_);
    const auto failed = [](const std::string& line) { return contains(line, kFailedSweep); };
    return has_any(printed_ + log_, kRefusals) ||
           static_cast<size_t>(std::ranges::count_if(all, failed)) >= kMostFailedSweeps;
  }

  // Each once. A line of the log is "TIME [THREAD] LEVEL -> TEXT".
  Strings complaints() const {
    Strings all;
    const auto add = [&](const std::string& text) {
      if (all.size() <= kMostQuoted && !contains(all, text)) all.push_back(text);
    };
    for (const std::string& line : lines(printed_)) {
      if (has_any(line, kComplaints) || has_any(line, kRefusals)) add(trim(printable(line)));
    }
    const bool fell_back = contains(log_, ": cannot build ") || contains(log_, "Failed to setup");
    for (const std::string& line : lines(log_)) {
      const size_t arrow = line.find(" -> ");
      if (arrow == std::string::npos || contains(line, kNoPolicy)) continue;
      if (has_any(line, kLoggedComplaints) || (fell_back && contains(line, kRouted)))
        add(trim(printable(line.substr(arrow + 4))));
    }
    if (all.size() > kMostQuoted) all.back() = "and more";
    return all;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    Strings all = complaints();
    if (contains(printed_, "partition doesn't exist"))
      all.emplace_back("(--partitions FILE gives it the partitions that a policy names)");
    throw SubnetError(
        fmt::format("{}. It says:\n{}", cause,
                    indent(all.empty() ? printable(printed_) : join(all, "\n"), "  ")));
  }

 private:
  std::string printed_, log_;
};

// Nothing once the process has ended.
std::optional<int64_t> work_of(Channel& guest, int64_t process) {
  const std::string text = guest.read(fmt::format("/proc/{}/stat", process));
  const Strings fields = words(text.substr(text.rfind(')') + 1));
  if (fields.at(0) == "Z") return {};
  return std::stoll(fields.at(11)) + std::stoll(fields.at(12));
}

void await_subnet(Channel& guest, int64_t process, size_t ports) {
  const auto start = waking_time();
  auto progressed = start, told = start;
  size_t most_active = 0;
  for (int64_t worked = 0;;) {
    guest.allow(kLongestAnswer);
    const size_t active = std::stoul(guest.read(kFabricControl / "active-ports"));
    const std::optional<int64_t> work = work_of(guest, process);
    const Words said(guest);
    if (said.is_refusal()) said.refuse("OpenSM cannot use the configuration");
    if (!work) said.refuse("OpenSM has ended");

    const auto now = waking_time();
    if (active > most_active || *work >= worked + kLeastWork) {
      most_active = std::max(most_active, active);
      worked = *work;
      progressed = now;
    }
    // With some log_flags it does not say that it is done.
    if (active >= ports && (said.is_up() || now > progressed + 2s)) return;
    const std::string state = fmt::format("{} of {} ports active", active, ports);
    if (now > progressed + kLongestStall) said.refuse("OpenSM has stopped with " + state);
    if (now > told + kLongestStall) {
      told = now;
      progress(fmt::format("OpenSM is still at work: {} s, {}", (now - start) / 1s, state));
    }
    std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 10, kLongestPause));
  }
}

}  // namespace

// Installing Debian's package would start a subnet manager on the machine's real fabric.
fs::path opensm_program(Cache& cache, const Architecture& arch) {
  const fs::path own = arch.is_foreign() ? fs::path() : find_program("opensm");
  if (own.empty() && !has_apt())
    throw Error("the InfiniBand fabric needs OpenSM; install opensm, and leave its service off");
  return own.empty() ? unpacked_package(cache, arch, "opensm") / "usr/sbin/opensm"
                     : fs::absolute(own);
}

void start_opensm(Channel& guest, const fs::path& opensm, const ManagerFiles& files,
                  size_t cables) {
  guest.write(kManagerFolder / "opensm.log", "");
  for (const auto& [name, text] : files.texts) guest.write(kManagerFolder / name, text);
  const protocol::Message started = guest.call(
      {protocol::StartManager{kManagerFolder, {opensm, "-F", kManagerFolder / "opensm.conf"}}});
  await_subnet(guest, std::get<protocol::Done>(started.body).value, 2 * cables);
}

Strings complaints_of_opensm(Channel& guest) {
  return Words(guest).complaints();
}

}  // namespace rdmalab
