// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "agent/protocol.h"
#include "agent/system.h"

namespace rdmalab::agent {

// The agent's end of a line to the tool.
class Port {
 public:
  // Waits for the virtio driver to announce the port.
  explicit Port(int number) {
    wait_until("the serial port", [&] {
      std::error_code missing;
      for (const auto& port : fs::directory_iterator("/sys/class/virtio-ports", missing)) {
        if (port.path().native().ends_with("p" + std::to_string(number)))
          fd_ = Fd(open(("/dev" / port.path().filename()).c_str(), O_RDWR | O_CLOEXEC));
      }
      return static_cast<bool>(fd_);
    });
  }

  int fd() const { return fd_.get(); }
  void send(const protocol::Message& message) {
    write_all(fd(), protocol::encode(message), "port");
  }
  // Blocks until there is something to read. The port reads as empty while QEMU connects it.
  void fill() { received_ += read_some(fd()); }
  std::optional<protocol::Message> next() { return protocol::decode(received_); }

 private:
  Fd fd_;
  std::string received_;
};

}  // namespace rdmalab::agent
