// SPDX-License-Identifier: GPL-2.0
#include "guest/link.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

#include "util/error.h"

namespace rdmalab {
namespace {

using protocol::Message;
using protocol::Type;

// Also how often a terminal's size is looked at.
constexpr int kLongestPollMs = 250;
constexpr int kSilenceMs = 500;
constexpr std::chrono::seconds kLongestDrain{10};

std::string result_of(const Message& message) {
  if (message.type == Type::kFailed) throw Error("{}", message.fields.at(0));
  return message.fields.at(0);
}

bool is_answer(const Message& message) {
  return message.type == Type::kDone || message.type == Type::kFailed;
}

Strings size_of_terminal(int fd) {
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);
  return {std::to_string(size.ws_row), std::to_string(size.ws_col)};
}

}  // namespace

Link::Link(const Machine& machine, const std::string& initramfs, const fs::path& snapshot)
    : qemu_(machine, initramfs, snapshot) {}

void Link::allow(std::chrono::seconds limit) {
  deadline_ = limit.count() > 0 ? std::optional(Clock::now() + limit) : std::nullopt;
}

void Link::abandon_after(std::chrono::seconds limit) {
  abandoned_ = limit.count() > 0 ? Clock::now() + limit : Clock::time_point::max();
}

void Link::send(const Message& message) {
  outgoing_ += protocol::encode(message);
}

bool Link::step(int other) {
  if (Clock::now() > std::min(deadline_.value_or(Clock::time_point::max()), abandoned_.load()))
    throw GuestLost(true);
  const auto port_events = static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT);
  std::array<pollfd, 3> watched = {
      {{qemu_.console(), POLLIN, 0}, {qemu_.port(), port_events, 0}, {other, POLLIN, 0}}};
  poll(watched.data(), watched.size(), kLongestPollMs);

  if (watched[0].revents != 0) console_.feed(read_some(qemu_.console()));
  if ((watched[1].revents & POLLOUT) != 0) {
    const ssize_t done =
        ::send(qemu_.port(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (done > 0) outgoing_.erase(0, static_cast<size_t>(done));
  }
  if ((watched[1].revents & ~POLLOUT) != 0) {
    const std::string data = read_some(qemu_.port());
    if (data.empty()) throw GuestLost(false);
    incoming_ += data;
  }
  return watched[2].revents != 0;
}

std::string Link::answer() {
  for (;; step()) {
    while (const auto message = protocol::decode(incoming_)) {
      if (is_answer(*message)) return result_of(*message);
    }
  }
}

std::string Link::call(Type type, Strings fields) {
  send({type, std::move(fields)});
  return answer();
}

int Link::run(const Job& job, const fs::path& folder) {
  Strings fields = {folder, job.terminal ? "tty" : "", std::to_string(job.variables.size())};
  append(fields, job.variables);
  append(fields, job.argv);
  send({Type::kRun, fields});
  bool wants_input = job.input >= 0;
  if (!wants_input) send({Type::kInput});

  Strings size;
  for (;;) {
    if (job.terminal && size != size_of_terminal(job.input)) {
      size = size_of_terminal(job.input);
      send({Type::kResize, size});
    }
    if (step(wants_input ? job.input : -1)) {
      std::string data = read_some(job.input);
      send({Type::kInput, data.empty() ? Strings() : Strings{std::move(data)}});
      wants_input = false;
    }
    while (const auto message = protocol::decode(incoming_)) {
      if (is_answer(*message)) return std::stoi(result_of(*message));
      if (message->type == Type::kInputTaken) {
        wants_input = true;
        continue;
      }
      // A slow reader of our output is not the guest's time.
      const auto before = Clock::now();
      (message->type == Type::kOutput ? job.out : job.err)(message->fields.at(0));
      if (deadline_) *deadline_ += Clock::now() - before;
    }
  }
}

uint64_t Link::sync() {
  const std::string mark = fmt::format("rdmalab-mark {}", ++marks_);
  const std::string taint = call(Type::kMark, {mark});
  while (console_.mark() != mark) step();
  return std::stoull(taint);
}

void Link::drain_console() {
  const auto end = Clock::now() + kLongestDrain;
  pollfd watched{qemu_.console(), POLLIN, 0};
  while (Clock::now() < end && poll(&watched, 1, kSilenceMs) > 0) {
    const std::string data = read_some(qemu_.console());
    if (data.empty()) break;
    console_.feed(data);
  }
}

}  // namespace rdmalab
