// SPDX-License-Identifier: GPL-2.0
// Passes the records of /dev/kmsg to the tool. They do not depend on the console or its level.
// Captured packets go the same way.

#include <sys/resource.h>

#include "agent/requests.h"

namespace rdmalab::agent {
namespace {

constexpr size_t kLongestRecord = 8192;
constexpr size_t kBatch = 32768;
// More than the kernel's buffer holds. It ends a request that a flood would keep open.
constexpr size_t kMostBatches = 4096;
constexpr int kDrainEveryMs = 20;

// Returns whether there may be more.
bool send_records(const Fd& log, Port& port, std::string& last) {
  std::string batch;
  std::array<char, kLongestRecord> record;
  ssize_t size = 0;
  // EPIPE says that records were overwritten, which the tool sees from their numbers.
  while (batch.size() < kBatch &&
         ((size = read(log.get(), record.data(), record.size())) > 0 || errno == EPIPE)) {
    if (size > 0) batch += last.assign(record.data(), static_cast<size_t>(size));
  }
  if (!batch.empty()) port.send({protocol::Printed{}, std::move(batch)});
  return size > 0;
}

// The file is closed in between, so that its module can be unloaded.
void send_packets(const std::string& file, Port& port, bool count_lost) {
  const Fd packets(file.empty() ? -1 : open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!packets) return;
  std::string part(kBatch, '\0');
  ssize_t size = 0;
  for (size_t i = 0; i < kMostBatches && (size = read(packets.get(), part.data(), kBatch)) > 0; ++i)
    port.send({protocol::Captured{}, part.substr(0, static_cast<size_t>(size))});
  // It can be opened for as long as the other is.
  if (count_lost) port.send({protocol::Captured{std::stoll(read_file(file + "-lost"))}});
}

}  // namespace

void serve_log(Port& port) {
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), PRIO_MIN);
  // A command may remove or cover these names.
  const auto keep = [](const char* file, int flags) {
    return Fd(open(file, flags | O_CLOEXEC), file);
  };
  const Fd log = keep("/dev/kmsg", O_RDONLY | O_NONBLOCK);
  const Fd taint = keep("/proc/sys/kernel/tainted", O_RDONLY);
  const Fd sysrq = keep("/proc/sysrq-trigger", O_WRONLY);

  std::string last, capture;
  for (bool follow = false;;) {
    std::array<pollfd, 2> watched = {
        {{port.fd(), POLLIN, 0}, {follow ? log.get() : -1, POLLIN, 0}}};
    poll(watched.data(), watched.size(), capture.empty() ? -1 : kDrainEveryMs);
    send_packets(capture, port, false);
    if (watched[1].revents != 0) send_records(log, port, last);
    if (watched[0].revents != 0) port.fill();
    while (const auto message = port.next()) {
      const auto& request = std::get<protocol::ReadLog>(message->body);
      if (request.from_start) {
        lseek(log.get(), 0, SEEK_SET);
      } else if (request.follow && !follow) {
        // After a snapshot, this tells the tool where the log stands.
        port.send({protocol::Printed{}, last});
      }
      follow = request.follow;
      capture = request.capture;
      send_packets(capture, port, true);
      if (request.sync) sync();
      if (request.blocked_tasks) write_all(sysrq.get(), "w", "sysrq");
      // Before the records, since a report comes before its taint.
      lseek(taint.get(), 0, SEEK_SET);
      const int64_t tainted = std::stoll(read_some(taint.get()));
      for (size_t i = 0; i < kMostBatches && send_records(log, port, last); ++i) continue;
      port.send({protocol::Done{tainted}});
    }
  }
}

}  // namespace rdmalab::agent
