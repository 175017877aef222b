// SPDX-License-Identifier: GPL-2.0
#include "lib/guest.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/wait.h>

namespace rdmalab::test {

std::string from_lab(const char* variable) {
  std::string value = environment(variable);
  if (value.empty()) throw Error("{} is not set; this program runs in rdmalab's guests", variable);
  return value;
}

void Errno::check(const std::string& what) const {
  if (value != 0) throw std::system_error(value, std::generic_category(), what);
}

std::string device_name() {
  return from_lab("RDMALAB_DEV");
}

std::string address() {
  return from_lab("RDMALAB_ADDR");
}

std::string address6() {
  return from_lab("RDMALAB_ADDR6");
}

std::string fabric() {
  return from_lab("RDMALAB_FABRIC");
}

bool is_infiniband() {
  return fabric() == "ib" || fabric() == "mlx5";
}

bool is_stock() {
  return !environment("RDMALAB_STOCK").empty();
}

sockaddr_storage socket_address(const std::string& address, uint16_t port) {
  sockaddr_storage storage{};
  auto* v4 = reinterpret_cast<sockaddr_in*>(&storage);
  auto* v6 = reinterpret_cast<sockaddr_in6*>(&storage);
  storage.ss_family = contains(address, ":") ? AF_INET6 : AF_INET;
  v4->sin_port = htons(port);
  inet_pton(storage.ss_family, address.c_str(),
            storage.ss_family == AF_INET ? static_cast<void*>(&v4->sin_addr) : &v6->sin6_addr);
  return storage;
}

std::string run(const std::string& command) {
  fabric();
  return output_of({words(command)});
}

void load_module(const std::string& name) {
  if (!fs::exists("/sys/module/" + name)) run("modprobe " + name);
}

Errno try_write(const fs::path& file, const std::string& text) {
  fabric();
  return Errno::of(
      static_cast<int>(write(open_file(file, O_WRONLY).get(), text.data(), text.size())));
}

std::string in_child(const std::function<std::string()>& work) {
  const Fd result = memory_file();
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    try {
      write_all(result.get(), work(), "result");
    } catch (const std::exception& error) {
      write_all(result.get(), error.what(), "result");
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  checked(waitpid(child, &status, 0), "waitpid");
  std::string said = read_from_start(result);
  if (WIFSIGNALED(status)) throw Error("a child process died of signal {}", WTERMSIG(status));
  if (status == 0) return said;
  if (said.empty()) throw Error("a child process ended with status {}", WEXITSTATUS(status));
  throw Error("{}", said);
}

bool becomes_readable(int fd) {
  pollfd readable{fd, POLLIN, 0};
  return poll(&readable, 1, static_cast<int>(kPatience.count())) == 1;
}

int guarded(const std::function<void()>& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

int64_t read_number(const fs::path& file) {
  return std::stoll(read_file(file), nullptr, 0);
}

}  // namespace rdmalab::test
