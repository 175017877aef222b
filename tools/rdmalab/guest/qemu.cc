// SPDX-License-Identifier: GPL-2.0
#include "guest/qemu.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "protocol.h"
#include "util/error.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr int kLongestAnswerMs = 120'000;

// These make faults show, and end the guest.
constexpr const char* kFaultArguments =
    "console=ttyS0 loglevel=5 printk.devkmsg=on panic=-1 oops=panic reboot=t sysrq_always_enabled "
    "kasan_multi_shot nokaslr";
// These save time under emulation. With norandmaps, what QEMU has translated for one process serves
// the next.
constexpr const char* kSpeedArguments =
    "mitigations=off cryptomgr.notests tsc=reliable no_timer_check audit=0 init_on_alloc=0 "
    "rcupdate.rcu_expedited=1 lsm=capability pci=off i8042.noaux i8042.nokbd ima_appraise=off "
    "norandmaps";

// An emulated guest reads the host's TSC. It is told the rate, because on a busy host it fails to
// measure that against the PIT, and then never boots.
uint64_t tsc_khz() {
  const auto reading = [] {
    for (;;) {
      const auto before = Clock::now();
      const uint64_t ticks = __builtin_ia32_rdtsc();
      if (Clock::now() - before < 5us) return std::pair(before, ticks);
    }
  };
  const auto [start, first] = reading();
  std::this_thread::sleep_for(20ms);
  const auto [end, last] = reading();
  return (last - first) * 1'000'000 /
         static_cast<uint64_t>(std::chrono::nanoseconds(end - start).count());
}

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

Strings network(const Plug& plug) {
  Strings argv = words(fmt::format(
      "-netdev socket,id=link,fd={} -device virtio-net-device,netdev=link,mac=02:00:00:00:00:0{}",
      plug.socket, plug.rank + 1));
  if (plug.capture >= 0) {
    append(argv, {"-object",
                  fmt::format("filter-dump,id=capture,netdev=link,file=/dev/fd/{}", plug.capture)});
  }
  return argv;
}

const char* processors(const Machine& machine) {
  switch (machine.accelerator) {
    case Accelerator::kKvm:
      return "-accel kvm -cpu host -smp 2";
    case Accelerator::kCounting:
      return "-accel tcg -cpu qemu64 -smp 1 -icount shift=0";
    default:
      return machine.one_thread ? "-accel tcg,thread=single -cpu qemu64 -smp 2"
                                : "-accel tcg -cpu qemu64 -smp 2";
  }
}

std::string kernel_arguments(const Machine& machine) {
  if (machine.plain) return kFaultArguments;
  return fmt::format("{} {} tsc_early_khz={}", kFaultArguments, kSpeedArguments,
                     machine.accelerator == Accelerator::kCounting ? 1'000'000 : tsc_khz());
}

}  // namespace

Fd connect_pair(Fd& ours) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  ours = Fd(ends[0]);
  return Fd(ends[1]);
}

Strings qemu_arguments(const Machine& machine, const QemuFiles& files) {
  Strings argv =
      words(fmt::format("{} -nodefaults -no-user-config -display none -nic none -no-reboot {} "
                        "-machine {},acpi={} -m {}M "
                        "-chardev socket,id=console,fd={} -serial chardev:console "
                        "-chardev socket,id=monitor,fd={} -mon chardev=monitor,mode=control "
                        "-chardev socket,id=port,fd={} -device virtio-serial-{},max_ports=2 "
                        "-device virtserialport,chardev=port",
                        kQemu, processors(machine), machine.plain ? "pc" : "microvm,rtc=on",
                        machine.acpi ? "on" : "off", machine.memory_mib, files.console,
                        files.monitor, files.port, virtio_bus(machine)));
  append(argv, share(machine, std::string(protocol::kHostShare), "/", "on"));
  for (size_t i = 0; i < machine.writable.size(); ++i) {
    append(argv, share(machine, fmt::format("{}{}", protocol::kWritableShare, i),
                       machine.writable[i], "off"));
  }
  if (machine.plug) append(argv, network(*machine.plug));
  if (!machine.debugger.empty()) {
    append(argv,
           {"-chardev", "socket,id=gdb,server=on,wait=off,path=" + option_value(machine.debugger),
            "-gdb", "chardev:gdb"});
  }
  append(argv, {"-kernel", machine.kernel, "-append",
                files.snapshot >= 0 ? "" : kernel_arguments(machine), "-initrd",
                fmt::format("/dev/fd/{}", files.initramfs)});
  if (files.snapshot >= 0) append(argv, {"-incoming", fmt::format("fd:{}", files.snapshot)});
  return argv;
}

Qemu::Qemu(const Machine& machine, const std::string& initramfs, const fs::path& snapshot) {
  const Fd console = connect_pair(console_);
  const Fd port = connect_pair(port_);
  const Fd monitor = connect_pair(monitor_);
  const Fd archive = memory_file(initramfs);
  const Fd state = snapshot.empty() ? Fd() : open_file(snapshot, O_RDONLY);
  const QemuFiles files{console.get(), port.get(), monitor.get(), archive.get(), state.get()};
  const Plug plug = machine.plug.value_or(Plug());
  process_.emplace(Command{.argv = qemu_arguments(machine, files),
                           .out = errors_.get(),
                           .err = errors_.get(),
                           .inherit = {files.console, files.port, files.monitor, files.initramfs,
                                       files.snapshot, plug.socket, plug.capture}});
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
    const auto reply = nlohmann::json::parse(from_monitor_.substr(0, end));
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
