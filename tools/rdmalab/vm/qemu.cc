// SPDX-License-Identifier: GPL-2.0
#include "vm/qemu.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cstring>
#include <thread>

#include "agent/protocol.h"
#include "base/json.h"
#include "kernel/architecture.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr int kLongestAnswerMs = 120'000;

// These make faults show, and end the guest.
constexpr const char* kFaultArguments =
    "loglevel=5 printk.devkmsg=on panic=-1 oops=panic sysrq_always_enabled kasan_multi_shot "
    "nokaslr";
// These save time under emulation. With norandmaps, what QEMU has translated for one process serves
// the next.
constexpr const char* kSpeedArguments =
    "mitigations=off cryptomgr.notests audit=0 init_on_alloc=0 "
    "rcupdate.rcu_expedited=1 lsm=capability ima_appraise=off norandmaps";

void send_with_file(int socket, std::string text, int file) {
  iovec data{text.data(), text.size()};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(file))> control{};
  if (file >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof(file));
    std::memcpy(CMSG_DATA(header), &file, sizeof(file));
  }
  sendmsg(socket, &message, MSG_NOSIGNAL);
}

std::string option_value(const fs::path& path) {
  return replace_all(path, ",", ",,");
}

const char* virtio_bus(const Machine& machine) {
  return machine.plain ? "pci" : "device";
}

Strings share(const Machine& machine, const std::string& tag, const fs::path& folder,
              const char* read_only) {
  return {"-fsdev",
          fmt::format("local,id={},security_model=none,multidevs=remap,readonly={},path={}", tag,
                      read_only, option_value(folder)),
          "-device",
          fmt::format("virtio-9p-{0},fsdev={1},mount_tag={1}", virtio_bus(machine), tag)};
}

Strings network(const Backend& link) {
  Strings argv = words(fmt::format(
      "-netdev socket,id=link,fd={} -device virtio-net-device,netdev=link,mac=02:00:00:00:00:0{}",
      link.socket, link.rank + 1));
  if (link.capture >= 0) {
    append(argv, {"-object",
                  fmt::format("filter-dump,id=capture,netdev=link,file=/dev/fd/{}", link.capture)});
  }
  return argv;
}

std::string processors(const Machine& machine) {
  if (machine.accelerator == Accelerator::kKvm) return "-cpu host -accel kvm -smp 2";
  // A CPU that spins until the other answers is many times slower if that one waits for a core.
  const bool crowded = machine.guests_at_once > cpu_count() / 2;
  return fmt::format("-cpu {} -accel {}", architecture().cpu,
                     machine.accelerator == Accelerator::kCounting ? "tcg -smp 1 -icount shift=0"
                     : crowded                                     ? "tcg,thread=single -smp 2"
                                                                   : "tcg -smp 2");
}

std::string kernel_arguments(const Machine& machine) {
  std::string always = fmt::format("{} {}", architecture().arguments, kFaultArguments);
  if (machine.plain) return always;
  return fmt::format("{} {} {}", always, kSpeedArguments,
                     architecture().fast_arguments(machine.accelerator == Accelerator::kCounting));
}

}  // namespace

Fd connect_pair(Fd& ours) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  ours = Fd(ends[0]);
  return Fd(ends[1]);
}

Qemu::Qemu(const Machine& machine, const BootImage& image, const fs::path& snapshot) {
  const Fd console = connect_pair(console_);
  const Fd port = connect_pair(port_);
  const Fd monitor = connect_pair(monitor_);
  const Fd initramfs = memory_file(image.initramfs);
  const Fd state = snapshot.empty() ? Fd() : open_file(snapshot, O_RDONLY);
  const Architecture& arch = architecture();
  Strings argv = words(
      fmt::format("{} -nodefaults -no-user-config -display none -nic none -no-reboot {} "
                  "-machine {},acpi={} -m {}M -initrd /dev/fd/{} "
                  "-chardev socket,id=console,fd={} -serial chardev:console "
                  "-chardev socket,id=monitor,fd={} -mon chardev=monitor,mode=control "
                  "-chardev socket,id=port,fd={} -device virtio-serial-{},max_ports=2 "
                  "-device virtserialport,chardev=port",
                  arch.qemu, processors(machine), machine.plain ? arch.plain_board : arch.board,
                  image.acpi ? "on" : "off", machine.memory_mib, initramfs.get(), console.get(),
                  monitor.get(), port.get(), virtio_bus(machine)));
  append(argv, share(machine, std::string(protocol::kHostShare), "/", "on"));
  for (size_t i = 0; i < machine.writable.size(); ++i) {
    append(argv, share(machine, fmt::format("{}{}", protocol::kWritableShare, i),
                       machine.writable[i], "off"));
  }
  if (machine.link) append(argv, network(*machine.link));
  if (!machine.debugger.empty()) {
    append(argv,
           {"-chardev", "socket,id=gdb,server=on,wait=off,path=" + option_value(machine.debugger),
            "-gdb", "chardev:gdb"});
  }
  append(argv, {"-kernel", image.kernel, "-append", state ? "" : kernel_arguments(machine)});
  if (state) append(argv, {"-incoming", fmt::format("fd:{}", state.get())});

  const Backend link = machine.link.value_or(Backend());
  process_.emplace(Command{.argv = argv,
                           .out = errors_.get(),
                           .err = errors_.get(),
                           .inherit = {console.get(), port.get(), monitor.get(), initramfs.get(),
                                       state.get(), link.socket, link.capture}});
  if (state) resume();
}

std::string Qemu::ask(const std::string& command, const std::string& arguments, int file) {
  if (!std::exchange(greeted_, true)) ask("qmp_capabilities");
  send_with_file(monitor_.get(),
                 fmt::format(R"({{"execute":"{}","arguments":{}}})", command, arguments), file);
  for (;;) {
    const size_t end = from_monitor_.find('\n');
    if (end == std::string::npos) {
      pollfd readable{monitor_.get(), POLLIN, 0};
      if (poll(&readable, 1, kLongestAnswerMs) == 0)
        throw Error("QEMU does not answer {}", command);
      const std::string more = read_some(monitor_.get());
      if (more.empty()) throw Error("QEMU stopped: {}", errors());
      from_monitor_ += more;
      continue;
    }
    const auto reply = Json::parse(from_monitor_.substr(0, end));
    from_monitor_.erase(0, end + 1);
    if (reply.contains("error"))
      throw Error("QEMU refused {}: {}", command, reply["error"].value("desc", ""));
    if (reply.contains("return")) return reply["return"].value("status", "");
  }
}

std::string Qemu::ask_while(const std::string& query, const Strings& passing) {
  for (auto pause = 1ms;; pause = std::min(2 * pause, 50ms)) {
    if (std::string status = ask(query); !contains(passing, status)) return status;
    std::this_thread::sleep_for(pause);
  }
}

void Qemu::save(const fs::path& file) {
  // A stopped guest is copied in one pass, which does not rest on QEMU's tracking of dirty pages.
  pause();
  ask("migrate-set-parameters", R"({"max-bandwidth":1099511627776})");
  // By way of memory, so that a full disk is our error and not QEMU's.
  const Fd state = memory_file();
  ask("getfd", R"({"fdname":"state"})", state.get());
  ask("migrate", R"({"uri":"fd:state"})");
  if (ask_while("query-migrate", {"", "none", "setup", "active", "device"}) != "completed")
    throw Error("QEMU could not save the guest: {}", errors());
  resume();
  write_file(file, read_from_start(state));
}

void Qemu::resume() {
  // QEMU calls a migration complete before it has left these states, in which it cannot run.
  ask_while("query-status", {"inmigrate", "finish-migrate"});
  ask("cont");
}

void Qemu::wait_until_resumed() {
  // A debugger that has continued may stop it again before we look, and then it says "debug".
  ask_while("query-status", {"paused"});
}

void Qemu::sysrq(char key) {
  ask("chardev-send-break", R"({"id":"console"})");
  send(console(), &key, 1, MSG_NOSIGNAL);
}

}  // namespace rdmalab
