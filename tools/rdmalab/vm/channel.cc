// SPDX-License-Identifier: GPL-2.0
#include "vm/channel.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

namespace rdmalab {
namespace {

using protocol::Message;

// Also how often a terminal's size is looked at.
constexpr int kLongestPollMs = 250;
constexpr int kSilenceMs = 500;
constexpr std::chrono::seconds kLongestDrain{10};

bool is_done(const Message& message) {
  if (const auto* failed = std::get_if<protocol::Failed>(&message.body))
    throw Error("{}", failed->cause);
  return std::holds_alternative<protocol::Done>(message.body);
}

int64_t value_of(const Message& done) {
  return std::get<protocol::Done>(done.body).value;
}

protocol::Resize size_of_terminal(int fd) {
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);
  return {size.ws_row, size.ws_col};
}

}  // namespace

Channel::Channel(const Machine& machine, const BootImage& image, const fs::path& snapshot)
    : qemu_(machine, image, snapshot) {}

void Channel::allow(std::chrono::seconds limit) {
  deadline_ = limit.count() > 0 ? std::optional(Clock::now() + limit) : std::nullopt;
}

void Channel::abandon_after(std::chrono::seconds limit) {
  abandoned_ = limit.count() > 0 ? Clock::now() + limit : Clock::time_point::max();
}

bool Channel::step(int other) {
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

Message Channel::answer() {
  for (;; step()) {
    while (auto message = protocol::decode(incoming_)) {
      if (is_done(*message)) return std::move(*message);
    }
  }
}

Message Channel::call(const Message& request) {
  send(request);
  return answer();
}

int Channel::run(const Job& job, const fs::path& folder) {
  send({protocol::Run{folder, job.terminal, job.variables, job.argv}});
  bool wants_input = job.input >= 0;
  if (!wants_input) send({protocol::Input{true}});

  for (protocol::Resize size{};;) {
    if (job.terminal && size != size_of_terminal(job.input)) {
      size = size_of_terminal(job.input);
      send({size});
    }
    if (step(wants_input ? job.input : -1)) {
      const std::string data = read_some(job.input, "cannot read standard input");
      send({protocol::Input{data.empty()}, data});
      wants_input = false;
    }
    while (const auto message = protocol::decode(incoming_)) {
      if (is_done(*message)) return static_cast<int>(value_of(*message));
      const auto* printed = std::get_if<protocol::Printed>(&message->body);
      wants_input = wants_input || printed == nullptr;
      // A slow reader of our output is not the guest's time.
      const auto before = Clock::now();
      if (printed != nullptr) (printed->is_error ? job.err : job.out)(message->data);
      if (deadline_) *deadline_ += Clock::now() - before;
    }
  }
}

uint64_t Channel::sync() {
  const std::string mark = fmt::format("rdmalab-mark {}", ++marks_);
  const int64_t taint = value_of(call({protocol::Mark{mark}}));
  while (console_.mark() != mark) step();
  return static_cast<uint64_t>(taint);
}

void Channel::drain_console() {
  const auto end = Clock::now() + kLongestDrain;
  pollfd watched{qemu_.console(), POLLIN, 0};
  while (Clock::now() < end && poll(&watched, 1, kSilenceMs) > 0) {
    const std::string data = read_some(qemu_.console());
    if (data.empty()) break;
    console_.feed(data);
  }
}

}  // namespace rdmalab
