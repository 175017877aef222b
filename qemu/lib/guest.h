// SPDX-License-Identifier: GPL-2.0
// The guest that a test runs in.
#pragma once

#include <netinet/in.h>

#include <cstring>
#include <functional>
#include <ostream>
#include <thread>

#include "base/error.h"
#include "base/process.h"

namespace rdmalab::test {

using namespace std::chrono_literals;

// Long, because it only runs out when a test fails. A disturbance makes many fail, and shortens it.
inline const std::chrono::milliseconds kPatience =
    std::chrono::seconds(std::stoi(environment("RDMALAB_PATIENCE", "30")));

// The result of a call that may fail: 0 or an errno.
struct Errno {
  int value = 0;

  static Errno of(int result) { return {result < 0 ? errno : 0}; }
  std::string name() const { return value == 0 ? "success" : strerrorname_np(value); }
  // Throws unless it is a success.
  void check(const std::string& what) const;
};

inline std::ostream& operator<<(std::ostream& out, Errno error) {
  return out << error.name();
}

// Passes on what a library returned, unless it is null.
template <typename T>
T* made(T* object, const std::string& what) {
  checked(object != nullptr ? 0 : -1, what);
  return object;
}

// These throw outside a guest, so that no test can touch a real machine.
std::string from_lab(const char* variable);
std::string device_name();
std::string address();
std::string address6();
std::string fabric();
bool is_infiniband();
bool is_stock();

sockaddr_storage socket_address(const std::string& address, uint16_t port);

// Runs a command whose words have no spaces in them, and returns its output.
std::string run(const std::string& command);
void load_module(const std::string& name);
Errno try_write(const fs::path& file, const std::string& text);
int64_t read_number(const fs::path& file);

// What `work` returns, from a process of its own. Throws if that throws or dies. librdmacm never
// closes a device, and rxe and siw cannot be removed while they are open.
std::string in_child(const std::function<std::string()>& work);

// Waits until `fd` has input or has ended, for kPatience at most.
bool becomes_readable(int fd);

// For states that no event announces.
template <typename Condition>
bool eventually(Condition holds) {
  const auto deadline = Clock::now() + kPatience;
  while (!holds()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

// Repeats `attempt` while it throws, as when another guest is not listening yet.
template <typename Attempt>
void keep_trying(Attempt attempt) {
  std::string last;
  const bool done = eventually([&] {
    try {
      attempt();
      return true;
    } catch (const std::runtime_error& error) {
      last = error.what();
      std::this_thread::sleep_for(100ms);
      return false;
    }
  });
  if (!done) throw Error("{}", last);
}

// The body of main(): the status is 1 if `work` throws.
int guarded(const std::function<void()>& work);

// Runs a command when it goes out of scope.
class Undo {
 public:
  explicit Undo(std::string command) : command_(std::move(command)) {}
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo() { capture({words(command_)}); }

 private:
  std::string command_;
};

}  // namespace rdmalab::test
