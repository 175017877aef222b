// SPDX-License-Identifier: GPL-2.0
#include "vm/arguments.h"

namespace rdmalab {
namespace {

// The kernel takes 2047 bytes, and the lab and QEMU need their share.
constexpr size_t kLongestArguments = 1024;

// These make faults show, and end the guest.
constexpr const char* kFaultArguments =
    "loglevel=5 console_msg_format=syslog printk.time=1 printk.devkmsg=on log_buf_len=2M panic=-1 "
    "oops=panic printk.always_kmsg_dump=1 sysrq_always_enabled kasan_multi_shot nokaslr";
// These save time under emulation. With norandmaps, what QEMU has translated for one process serves
// the next.
constexpr const char* kSpeedArguments =
    "mitigations=off cryptomgr.notests audit=0 rcupdate.rcu_expedited=1 lsm=capability "
    "ima_appraise=off norandmaps";

// The kernel takes a dash for an underscore.
std::string name_of(const std::string& argument) {
  return replace_all(replace_all(argument.substr(0, argument.find('=')), "-", "_"), "\"", "");
}

}  // namespace

Strings split_arguments(const std::string& text) {
  Strings all = {""};
  bool quoted = false;
  for (const char c : text) {
    quoted = quoted != (c == '"');
    if (quoted && c == '\n') throw Error("--append {}: a quotation has a line break in it", text);
    if (quoted || isspace(static_cast<unsigned char>(c)) == 0) {
      all.back() += c;
    } else {
      all.emplace_back();
    }
  }
  std::erase(all, "");
  // Either would swallow what QEMU adds.
  if (quoted) throw Error("--append {}: a quotation mark is not closed", text);
  if (contains(all, "--")) throw Error("--append {}: the guest's init takes no arguments", text);
  return all;
}

void check_arguments(const Strings& arguments) {
  if (join(arguments, " ").size() > kLongestArguments)
    throw Error("the limit for added kernel arguments is {} bytes", kLongestArguments);
}

std::string kernel_arguments(const Machine& machine, const BootImage& image) {
  check_arguments(machine.arguments);
  Strings own = words(kFaultArguments);
  if (machine.accelerator != Accelerator::kKvm) append(own, words(image.arch.emulation_arguments));
  if (!machine.plain) {
    append(own, words(kSpeedArguments));
    append(own, words(image.arch.fast_arguments(image.pci,
                                                machine.accelerator == Accelerator::kCounting)));
  }
  // A later argument cannot undo every earlier one, so ours make way.
  for (const std::string& argument : machine.arguments) {
    std::erase_if(own, [name = name_of(argument)](const std::string& ours) {
      return contains(Strings{name, "no" + name, "no_" + name}, name_of(ours));
    });
  }
  return fmt::format("{} {} {}", image.arch.arguments, join(own, " "),
                     join(machine.arguments, " "));
}

}  // namespace rdmalab
