// SPDX-License-Identifier: GPL-2.0
#include "cli/machine_options.h"

#include "vm/qemu.h"

namespace rdmalab::cli {
namespace {

constexpr uint64_t kLeastMemory = 256;
constexpr uint64_t kMostMemory = 256 << 10;
constexpr uint64_t kLargestDisk = 1024 << 10;
constexpr size_t kMostWritable = 4;
constexpr int kMostCpus = 64;

Strings writable_folders(const Strings& names) {
  std::set<std::string> folders;
  for (const std::string& name : names) {
    if (!is_folder(name)) throw Error("--rw {}: no such folder; make it first", name);
    if (access(name.c_str(), W_OK) != 0) throw Error("--rw {}: you cannot write to it", name);
    if (fs::canonical(name) == "/")
      throw Error("--rw /: name a folder for the results, not the root");
    folders.insert(fs::canonical(name));
  }
  if (folders.size() > kMostWritable) throw Error("--rw: the limit is {} folders", kMostWritable);
  return {folders.begin(), folders.end()};
}

size_t guests_at_once() {
  const std::string text = environment("RDMALAB_GUESTS", "1");
  const int64_t count = parse_integer(text).value_or(0);
  if (count < 1)
    throw Error("RDMALAB_GUESTS={}: set it to how many guests run at once, or not at all", text);
  return static_cast<size_t>(count);
}

// In MiB. Zero if it is too large for any use, and nothing if it is no size.
std::optional<uint64_t> parse_size(const std::string& text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  auto number = static_cast<uint64_t>(parse_integer(text.substr(0, digits)).value_or(0));
  if (number > kLargestDisk) number = 0;
  const std::string unit = text.substr(digits);
  if (digits > 0 && contains(Strings{"", "M", "m", "MB", "MiB"}, unit)) return number;
  if (digits > 0 && contains(Strings{"G", "g", "GB", "GiB"}, unit)) return number << 10;
  return {};
}

uint64_t parse_memory(const std::string& text) {
  const uint64_t mib = parse_size(text).value_or(0);
  if (mib < kLeastMemory || mib > kMostMemory) {
    throw Error("--memory {}: give a whole number of M or G, from {}M to {}G", text, kLeastMemory,
                kMostMemory >> 10);
  }
  return mib;
}

Disk parse_disk(const std::string& text) {
  const std::optional<uint64_t> mib = parse_size(text);
  if (mib && *mib > 0 && *mib <= kLargestDisk) return {*mib};
  if (mib || !fs::exists(text)) {
    throw Error("--disk {}: name an image, or give a whole number of M or G, from 1M to {}G", text,
                kLargestDisk >> 10);
  }
  if (!fs::is_regular_file(text)) throw Error("--disk {}: an image must be a regular file", text);
  if (fs::is_empty(text))
    throw Error("--disk {}: it is empty; give it a size with truncate -s", text);
  return {.image = fs::canonical(text)};
}

// "-device virtio-rng-device" is two of QEMU's arguments.
Strings qemu_words(const std::string& text) {
  const size_t space = text.starts_with('-') ? text.find(' ') : std::string::npos;
  const std::string first = text.substr(0, space);
  if (contains(words("-netdev -nic -net -readconfig"),
               first.substr(first.starts_with("--") ? 1 : 0)))
    throw Error("--qemu-arg {}: that could give the guest a route out; --guests 2 gives it a peer",
                text);
  return space == std::string::npos ? Strings{text} : Strings{first, trim(text.substr(space))};
}

}  // namespace

void MachineOptions::add_to(CLI::App& app) {
  option(app, "--root", "DIR", root, "The guest's root: a folder, or debian:SUITE");
  app.add_flag("--overlay", overlay, "Let the guest write to its root, until it ends");
  option(app, "--rw", "DIR", writable, "Let the guest write to a folder");
  option(app, "--disk", "SIZE|FILE", disks, "Add a scratch disk, or an image");
  option(app, "--memory", "SIZE", memory, "The guest's memory; by default 1G");
  option(app, "--cpus", "N", cpus, "The guest's CPUs; by default 2")
      ->check(CLI::Range(1, kMostCpus).description(""));
  option(app, "--config", "FILE", configs, "Kconfig options, for a kernel that is compiled");
  option(app, "--qemu-arg", "ARG", qemu_arguments, "Add an argument of QEMU's");
}

void MachineOptions::apply_to(Leg& leg) const {
  leg.root = root;
  leg.overlay = overlay;
  Machine& machine = leg.machine;
  machine.writable = writable_folders(writable);
  machine.guests_at_once = guests_at_once();
  machine.cpus = cpus;
  if (!memory.empty()) machine.memory_mib = parse_memory(memory);
  for (const std::string& text : disks) machine.disks.push_back(parse_disk(text));
  check_slots(machine);
  for (const std::string& text : qemu_arguments) append(machine.qemu_arguments, qemu_words(text));
  if (!disks.empty()) leg.build.kernel.additions.fragments.insert("storage");
  for (const std::string& file : configs) {
    for (const auto& [name, value] : read_config_file(file))
      leg.build.kernel.additions.options[name] = value;
  }
}

}  // namespace rdmalab::cli
