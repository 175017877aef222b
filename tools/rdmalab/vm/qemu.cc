// SPDX-License-Identifier: GPL-2.0
#include "vm/qemu.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "agent/protocol.h"
#include "base/json.h"
#include "vm/arguments.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr int kLongestAnswerMs = 120'000;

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

Strings network(const Backend& link, const std::string& bus) {
  Strings argv = words(fmt::format(
      "-netdev socket,id=link,fd={} -device virtio-net-{},netdev=link,mac=02:00:00:00:00:0{}{}",
      link.socket, bus, link.rank + 1, bus == "pci" ? ",romfile=" : ""));
  if (link.capture >= 0) {
    append(argv, {"-object",
                  fmt::format("filter-dump,id=capture,netdev=link,file=/dev/fd/{}", link.capture)});
  }
  return argv;
}

std::string processors(const Machine& machine, const Architecture& arch) {
  if (machine.accelerator == Accelerator::kKvm)
    return fmt::format("-cpu host -accel kvm -smp {}", machine.cpus);
  if (machine.accelerator == Accelerator::kCounting)
    return fmt::format("-cpu {} -accel tcg -smp 1 -icount shift=0", arch.cpu);
  // A CPU that spins until the other answers is many times slower if that one waits for a core.
  const bool crowded = machine.guests_at_once > cpu_count() / 2;
  return fmt::format("-cpu {} -accel tcg{} -smp {}", arch.cpu, crowded ? ",thread=single" : "",
                     machine.cpus);
}

// It has no name, so that no crash can leave it behind.
Fd blank_disk(uint64_t mib) {
  const ScratchFolder scratch;
  Fd file = open_file(scratch.path() / "disk", O_RDWR | O_CREAT);
  checked(ftruncate(file.get(), static_cast<off_t>(mib << 20)), "cannot make a scratch disk");
  return file;
}

// Adds the files of the blank ones to `files`.
Strings drives(const Machine& machine, const std::string& bus, std::vector<Fd>& files) {
  check_slots(machine);
  Strings argv;
  for (size_t i = 0; i < machine.disks.size(); ++i) {
    const Disk& disk = machine.disks[i];
    const std::string serial = fmt::format("{}{}", kDiskSerial, i);
    std::string file = option_value(disk.image);
    if (disk.writes == Disk::Writes::kEndWithGuest) file += ",snapshot=on";
    if (disk.writes == Disk::Writes::kRefused) file += ",readonly=on";
    if (disk.image.empty())
      file = fmt::format("/dev/fd/{},cache=unsafe", files.emplace_back(blank_disk(disk.mib)).get());
    // A guest could write any header to a raw image, so the format goes by the name.
    append(argv, {"-drive",
                  fmt::format("if=none,id={},format={},file={}", serial,
                              disk.image.extension() == ".qcow2" ? "qcow2" : "raw", file),
                  "-device", fmt::format("virtio-blk-{0},drive={1},serial={1}", bus, serial)});
  }
  return argv;
}

std::string describe_end(int status, const std::string& errors) {
  const int signal = status - 128;
  std::string how = fmt::format("QEMU ended with status {}", status);
  if (signal > 0) how = fmt::format("QEMU crashed: {}", strsignal(signal));
  if (signal == SIGKILL) how = fmt::format("{} by SIGKILL, as when memory runs out", kQemuKilled);
  if (contains(errors, "terminating on signal")) how = kQemuKilled;
  return fmt::format("{}\n{}", how, indent(errors, "  "));
}

}  // namespace

void check_slots(const Machine& machine) {
  // It has eight, and the lab needs three.
  constexpr size_t kFreeSlots = 5;
  if (machine.disks.size() + machine.writable.size() > kFreeSlots)
    throw Error("the limit is {} disks and --rw folders together, with any disk of a suite's",
                kFreeSlots);
}

Qemu::Qemu(const Machine& machine, const BootImage& image, const fs::path& snapshot) {
  const Fd saved = snapshot.empty() ? Fd() : open_file(snapshot, O_RDONLY);
  // Once this has returned, only QEMU has the far ends of the sockets, and its death closes them.
  start(machine, image, saved);
  ask("qmp_capabilities");
  if (saved) migrate("migrate-incoming", saved);
  resume();
}

void Qemu::start(const Machine& machine, const BootImage& image, const Fd& snapshot) {
  const Fd console = connect_pair(console_);
  const Fd port = connect_pair(port_);
  const Fd log = connect_pair(log_port_);
  const Fd monitor = connect_pair(monitor_);
  const Fd initramfs = memory_file(image.initramfs);
  const Architecture& arch = image.arch;
  const std::string bus = image.pci ? "pci" : "device";
  Strings argv = words(fmt::format(
      "{} -nodefaults -no-user-config -display none -nic none -no-reboot -no-shutdown -S {} "
      "-machine {},acpi={} -m {}M -initrd /dev/fd/{} "
      "-chardev socket,id=console,fd={} -serial chardev:console "
      "-chardev socket,id=monitor,fd={} -qmp chardev:monitor "
      "-chardev socket,id=port,fd={} -device virtio-serial-{},max_ports={} "
      "-device virtserialport,chardev=port,nr={} "
      "-chardev socket,id=log,fd={} -device virtserialport,chardev=log,nr={}",
      arch.qemu, processors(machine, arch), image.pci ? arch.pci_board : arch.board,
      image.acpi ? "on" : "off", machine.memory_mib, initramfs.get(), console.get(), monitor.get(),
      port.get(), bus, protocol::kFirstSharePort + machine.writable.size() + 1,
      protocol::kRequestPort, log.get(), protocol::kLogPort));
  append(argv, image.sharing.attach(0, "/", bus, shares_));
  for (size_t i = 0; i < machine.writable.size(); ++i)
    append(argv, image.sharing.attach(i + 1, machine.writable[i], bus, shares_));
  std::vector<Fd> devices = std::move(shares_.files);
  if (machine.link) append(argv, network(*machine.link, bus));
  append(argv, drives(machine, bus, devices));
  if (!machine.debugger.empty()) {
    append(argv,
           {"-chardev", "socket,id=gdb,server=on,wait=off,path=" + option_value(machine.debugger),
            "-gdb", "chardev:gdb"});
  }
  append(argv,
         {"-kernel", image.kernel, "-append", snapshot ? "" : kernel_arguments(machine, image)});
  if (snapshot) append(argv, {"-incoming", "defer"});
  append(argv, machine.qemu_arguments);

  const Backend link = machine.link.value_or(Backend());
  std::vector<int> files = {console.get(),   port.get(),    log.get(),     monitor.get(),
                            initramfs.get(), state_.get(),  memory_.get(), link.socket,
                            link.capture,    snapshot.get()};
  for (const Fd& device : devices) files.push_back(device.get());
  process_.emplace(
      Command{.argv = argv, .out = errors_.get(), .err = errors_.get(), .inherit = files});
}

void Qemu::hear() {
  const std::string more = read_some(monitor_.get());
  if (more.empty() && process_) {
    ended_ = true;
    death_ = describe_end(process_->wait(), errors());
  }
  from_monitor_ += more;
  for (size_t end = 0; (end = from_monitor_.find('\n')) != std::string::npos;
       from_monitor_.erase(0, end + 1)) {
    const auto message = Json::parse(from_monitor_.substr(0, end));
    if (message.contains("QMP")) {
      const Json& version = message["QMP"]["version"]["qemu"];
      version_ = {version.value("major", 0), version.value("minor", 0)};
    }
    if (message.contains("return") || message.contains("error")) reply_ = message.dump();
    // When it is the host that asks, QEMU's exit follows.
    if (message.value("event", "") == "SHUTDOWN" && message["data"].value("guest", false))
      ended_ = true;
  }
}

std::string Qemu::ask(const std::string& command, const std::string& arguments, int file) {
  send_with_file(monitor_.get(),
                 fmt::format(R"({{"execute":"{}","arguments":{}}})", command, arguments), file);
  for (reply_.clear(); reply_.empty(); hear()) {
    if (!death_.empty()) throw Error("{}", trim(death_));
    pollfd readable{monitor_.get(), POLLIN, 0};
    if (poll(&readable, 1, kLongestAnswerMs) != 0) continue;
    ended_ = true;
    death_ = fmt::format("QEMU does not answer {}\n", command);
    throw Error("{}", trim(death_));
  }
  const auto reply = Json::parse(reply_);
  if (reply.contains("error"))
    throw Error("QEMU refused {}: {}", command, reply["error"].value("desc", ""));
  return reply["return"].value("status", "");
}

std::string Qemu::read_memory(int64_t address, size_t size) {
  ask("pmemsave", fmt::format(R"({{"val":{},"size":{},"filename":"/dev/fd/{}"}})", address, size,
                              memory_.get()));
  return read_from_start(memory_);
}

std::string Qemu::ask_while(const std::string& query, const Strings& passing) {
  for (auto pause = 1ms;; pause = std::min(2 * pause, 50ms)) {
    if (std::string status = ask(query); !contains(passing, status)) return status;
    std::this_thread::sleep_for(pause);
  }
}

// "file:" is new in QEMU 8.2, and from 11.0 "fd:" takes no plain file.
void Qemu::migrate(const std::string& command, const Fd& file) {
  std::string uri = fmt::format("file:/dev/fd/{}", file.get());
  if (version_ < std::pair(8, 2)) {
    ask("getfd", R"({"fdname":"state"})", file.get());
    uri = "fd:state";
  }
  ask(command, Json{{"uri", uri}}.dump());
}

void Qemu::save(const fs::path& file) {
  // A stopped guest is copied in one pass, which does not rest on QEMU's tracking of dirty pages.
  pause();
  ask("migrate-set-parameters", R"({"max-bandwidth":1099511627776})");
  // By way of memory, so that a full disk is our error and not QEMU's.
  migrate("migrate", state_);
  if (ask_while("query-migrate", {"", "none", "setup", "active", "device"}) != "completed")
    throw Error("QEMU could not save the guest: {}", errors());
  resume();
  write_file(file, read_from_start(state_));
  checked(ftruncate(state_.get(), 0), "ftruncate");
  lseek(state_.get(), 0, SEEK_SET);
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
