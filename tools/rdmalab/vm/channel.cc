// SPDX-License-Identifier: GPL-2.0
#include "vm/channel.h"

#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <thread>

#include "lastlog/last_log.h"
#include "watch/lab_counts.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;
using protocol::Message;

// Also how often a terminal's size is looked at.
constexpr int kLongestPollMs = 250;

// A kernel that is silent for this long counts as dead.
constexpr auto kLongestCatchUp = 120s;
constexpr auto kLongestAfterTimeOut = 15s;
constexpr auto kLongestSysrq = 2s;
constexpr auto kLongestInHurry = 3s;
// Another CPU may be in the middle of its report.
constexpr auto kRestOfReport = 200ms;
constexpr std::string_view kBlockedTasks = "sysrq: Show Blocked State";
// TAINT_BAD_PAGE, TAINT_DIE and TAINT_WARN
constexpr int64_t kFaultTaints = 1 << 5 | 1 << 7 | 1 << 9;
constexpr int64_t kLockupTaint = 1 << 14;

std::string blocked_tasks_in(LogLines log) {
  const auto names_a_task = [](const LogLine& line) { return line.text.starts_with("task:"); };
  const auto request = std::ranges::find(log.rbegin(), log.rend(), kBlockedTasks, &LogLine::text);
  if (request == log.rend()) return {};
  log.erase(log.begin(), std::find_if(request.base(), log.end(), names_a_task));
  return format_log(log);
}

bool is_done(const Message& message) {
  if (const auto* failed = std::get_if<protocol::Failed>(&message.body))
    throw Error("{}", failed->cause);
  return std::holds_alternative<protocol::Done>(message.body);
}

int64_t value_of(const Message& done) {
  return std::get<protocol::Done>(done.body).value;
}

void pass_on(const Message& printed, const Job& job) {
  (std::get<protocol::Printed>(printed.body).is_error ? job.err : job.out)(printed.data);
}

protocol::Resize size_of_terminal(int fd) {
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);
  return {size.ws_row, size.ws_col};
}

}  // namespace

Channel::Channel(const Machine& machine, const BootImage& image, const fs::path& snapshot)
    : qemu_(machine, image, snapshot),
      log_(machine.log),
      ends_at_fault_(machine.ends_at_fault),
      hurried_(machine.hurried),
      restored_(!snapshot.empty()),
      sums_(machine.counts) {}

Channel::~Channel() {
  // A guest that was never woken has run nothing for the user.
  if (!sums_ || chunks_.empty()) return;
  if (const Outcome read = attempt([&] { sums_->add(counts()); }); !read.clean())
    sums_->add_loss(trim(read.error));
}

void Channel::allow(std::chrono::seconds limit) {
  deadline_ = limit.count() > 0 ? std::optional(waking_time() + limit) : std::nullopt;
  starved_.reset();
}

void Channel::allow_running(std::chrono::seconds limit) {
  allow(limit);
  starved_ = qemu_.time_starved();
}

void Channel::abandon_after(std::chrono::seconds limit) {
  abandoned_ = limit.count() > 0 ? waking_time() + limit : Clock::time_point::max();
}

pollfd Channel::Line::events() const {
  return {fd, static_cast<short>(outgoing.empty() ? POLLIN : POLLIN | POLLOUT), 0};
}

void Channel::Line::move(const pollfd& ready) {
  if ((ready.revents & POLLOUT) != 0) {
    const ssize_t done = ::send(fd, outgoing.data(), outgoing.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (done > 0) outgoing.erase(0, static_cast<size_t>(done));
  }
  if ((ready.revents & ~POLLOUT) != 0) incoming += read_some(fd);
}

bool Channel::step(int other) {
  if (is_called_off_ != nullptr && *is_called_off_) throw GuestFailure({.stopped = true});
  if (ends_at_fault_ && log_.has_fault())
    deadline_ = std::min(deadline_.value_or(Clock::time_point::max()), waking_time() + 1s);
  if (deadline_ && starved_ && waking_time() > *deadline_) {
    const Clock::duration so_far = qemu_.time_starved();
    *deadline_ += so_far - std::exchange(*starved_, so_far);
  }
  if (deadline_ && waking_time() > *deadline_) throw GuestFailure({.timed_out = true});
  std::array<pollfd, 5> watched = {{requests_.events(),
                                    records_.events(),
                                    {qemu_.console(), POLLIN, 0},
                                    {qemu_.monitor(), POLLIN, 0},
                                    {other, POLLIN, 0}}};
  const bool ended = qemu_.has_ended();
  poll(watched.data(), watched.size(), ended ? 0 : kLongestPollMs);

  const size_t had = requests_.incoming.size() + records_.incoming.size();
  const std::string printed = watched[2].revents != 0 ? read_some(qemu_.console()) : "";
  log_.add_console(printed);
  requests_.move(watched[0]);
  records_.move(watched[1]);
  // What a guest sent before its end still counts.
  if (ended && printed.empty() && had == requests_.incoming.size() + records_.incoming.size())
    throw GuestFailure({.stopped = true, .error = qemu_.cause_of_death()});
  if (watched[3].revents != 0) qemu_.hear();

  if (const auto total = time_suspended(); total != suspended_) {
    const auto gap = std::chrono::round<std::chrono::seconds>(total - suspended_);
    progress(
        fmt::format("the run was suspended for {} s, and the guest's clock went on", gap.count()));
    suspended_ = total;
    log_.doubt_stalls();
  }
  while (const auto message = protocol::decode(records_.incoming)) {
    if (const auto* packets = std::get_if<protocol::Captured>(&message->body)) {
      capture_.lost = std::max(capture_.lost, packets->lost);
      if (capture_.failure.clean())
        capture_.failure = attempt([&] { write_all(capture_.fd, message->data, "--pcap"); });
      continue;
    }
    log_.add_records(message->data);
    if (!is_done(*message)) continue;
    taint_ = value_of(*message);
    --unanswered_;
  }
  return watched[4].revents != 0;
}

Message Channel::answer(const Job& output) {
  for (;; step()) {
    while (auto message = protocol::decode(requests_.incoming)) {
      if (is_done(*message)) return std::move(*message);
      if (output.out) pass_on(*message, output);
    }
  }
}

Message Channel::call(const Message& request, const Job& output) {
  requests_.send(request);
  return answer(output);
}

void Channel::wake() {
  std::string seed(32, '\0');
  checked(getrandom(seed.data(), seed.size(), 0), "getrandom");
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  last_log_ = value_of(call({protocol::Wake{now.count()}, seed}));
  if (sums_ && chunks_.empty())
    chunks_ = split(trim(read("/sys/module/lab_counts/parameters/chunks")), ',');
}

std::vector<uint32_t> Channel::counts() {
  std::vector<uint32_t> counts(sums_ ? sums_->size() : 0);
  for (size_t i = 0; i < counts.size() / LAB_COUNTS_PER_CHUNK; ++i) {
    const std::string chunk = qemu_.read_memory(std::stoll(chunks_.at(i)) * LAB_COUNTS_CHUNK_BYTES,
                                                LAB_COUNTS_CHUNK_BYTES);
    chunk.copy(reinterpret_cast<char*>(&counts[i * LAB_COUNTS_PER_CHUNK]), LAB_COUNTS_CHUNK_BYTES);
  }
  return counts;
}

int Channel::run(const Job& job, const fs::path& folder) {
  requests_.send(
      {protocol::Run{folder, job.terminal, job.variables, job.argv, job.marks, job.limit}});
  bool wants_input = job.input >= 0;
  if (!wants_input) requests_.send({protocol::Input{true}});

  Outcome streams;
  protocol::Resize size{};
  const Outcome wait = attempt([&] {
    while (waking_time() < abandoned_.load()) {
      if (job.terminal && size != size_of_terminal(job.input)) {
        size = size_of_terminal(job.input);
        requests_.send({size});
      }
      if (step(wants_input ? job.input : -1)) {
        std::string data;
        streams += attempt([&] { data = read_some(job.input, "cannot read standard input"); });
        requests_.send({protocol::Input{data.empty()}, data});
        wants_input = false;
      }
      while (const auto message = protocol::decode(requests_.incoming)) {
        if (is_done(*message)) {
          streams.status = static_cast<int>(value_of(*message));
          return;
        }
        const auto* printed = std::get_if<protocol::Printed>(&message->body);
        wants_input = wants_input || printed == nullptr;
        if (printed == nullptr) continue;
        // A slow reader of our output is not the guest's time.
        const auto before = waking_time();
        const Outcome copy = attempt([&] { pass_on(*message, job); });
        if (deadline_) *deadline_ += waking_time() - before;
        if (!copy.clean()) requests_.send({protocol::CloseOutput{printed->is_error}});
        streams += copy;
      }
    }
    streams.timed_out = true;
  });
  return status_of(streams += wait);
}

void Channel::follow_log(bool follow) {
  following_ = follow;
  // The records from before a snapshot went to the run that made it.
  records_.send({protocol::ReadLog{follow, std::exchange(restored_, false) && log_.is_copied()}});
  ++unanswered_;
}

void Channel::capture(const std::string& file, int fd) {
  write(file, "start");
  // This fails for a pipe, which has nothing old in it.
  std::ignore = ftruncate(fd, 0);
  capture_.file = file;
  capture_.fd = fd;
  catch_up();
}

void Channel::flush_disks() {
  read_log({.follow = following_, .sync = true});
  // QEMU then writes what it has kept back of an image.
  qemu_.pause();
}

void Channel::catch_up(bool show_blocked_tasks) {
  read_log({following_, false, show_blocked_tasks, capture_.file});
}

void Channel::read_log(const protocol::ReadLog& request) {
  records_.send({request});
  for (++unanswered_; unanswered_ > 0;) step();
}

Outcome Channel::hear_kernel(const Outcome& so_far) {
  allow(hurried_ ? kLongestInHurry : so_far.timed_out ? kLongestAfterTimeOut : kLongestCatchUp);
  Outcome outcome = attempt([&] {
    catch_up(so_far.timed_out);
    if (!log_.has_fault()) return;
    std::this_thread::sleep_for(kRestOfReport);
    catch_up();
  });
  if (outcome.clean() || (hurried_ && !outcome.stopped)) return outcome;

  const auto prod = [&](const std::function<void()>& signal) {
    allow(kLongestSysrq);
    attempt([&] {
      if (!qemu_.has_ended()) signal();
      for (;;) step();
    });
  };
  // The keys work when no program runs. Either of the last two makes last_log save the log.
  prod([&] { qemu_.sysrq('w'); });
  prod([&] { qemu_.sysrq('b'); });
  const bool is_deaf = so_far.timed_out && outcome.timed_out && !qemu_.has_ended();
  prod([&] { qemu_.nmi(); });
  std::string text;
  if (last_log_ != 0) attempt([&] { text = qemu_.read_memory(last_log_, LAST_LOG_SIZE); });
  log_.add_last_words(text.substr(0, text.find('\0')));
  // An emulator has no NMI watchdog, so no CPU is left to report that all have their interrupts
  // off.
  if (is_deaf && ends_at_fault_ && !log_.has_fault())
    outcome += {.fault = "the kernel has locked up, and takes no interrupt\n", .titles = {kLockup}};
  return outcome;
}

Outcome Channel::watch(std::chrono::seconds limit, const std::function<int()>& work) {
  const int64_t taint = taint_;
  int status = 0;
  allow(limit);
  Outcome outcome = attempt([&] { status = work(); });
  outcome += {.status = status};
  outcome += hear_kernel(outcome);
  std::string report = log_.take_fault();
  if (const size_t ours = report.rfind(kBlockedTasks);
      outcome.timed_out && ours != std::string::npos)
    report.erase(report.rfind('\n', ours) + 1);
  outcome += kernel_fault(report, log_.take_titles());
  if (ends_at_fault_ && !outcome.fault.empty()) outcome.timed_out = false;

  const int64_t gained = taint_ & ~taint & (kFaultTaints | kLockupTaint);
  const int64_t doubted = log_.doubts_stalls() ? gained & kLockupTaint : 0;
  if (const std::string stall = log_.take_doubted(); !stall.empty() || doubted != 0) {
    outcome.error +=
        "the kernel reported a stall, which may be only the time for which rdmalab was suspended; "
        "run it again\n" +
        indent(stall, "  ");
  }
  if (outcome.fault.empty() && gained != doubted)
    outcome += {.fault = fmt::format("the kernel's taint became {:#x}, with no report in its log\n",
                                     taint_),
                .titles = {"taint without a report"}};
  if (outcome.timed_out) outcome.stuck = blocked_tasks_in(log_.recent());
  if (const int64_t lost = log_.take_lost(); lost > 0) {
    const std::string loss = fmt::format(
        "the kernel overwrote {} records of its log before they were read, so a report may be "
        "missing; \"--append log_buf_len=64M\" gives it more room",
        lost);
    if (outcome.fault.empty())
      outcome += {.error = loss + "\n"};
    else
      progress(loss);
  }
  if (std::exchange(capture_.told, capture_.lost) != capture_.lost) {
    outcome += {.error = fmt::format(
                    "the capture lacks {} packets that came too fast; --link-rate slows them\n",
                    capture_.lost)};
  }
  if (!capture_.failure.clean() && std::exchange(capture_.fd, -1) >= 0) outcome += capture_.failure;
  return outcome;
}

}  // namespace rdmalab
