// SPDX-License-Identifier: GPL-2.0
#include "guest/debugger.h"

#include "util/error.h"
#include "util/step.h"

namespace rdmalab {
namespace {

// Empty if the module is not loaded, or has no such section.
std::string address_of(Link& link, const std::string& module, const std::string& section) {
  try {
    return trim(link.call(protocol::Type::kReadFile,
                          {fmt::format("/sys/module/{}/sections/{}", module, section)}));
  } catch (const Error&) {
    return {};
  }
}

std::string quoted_for_gdb(const fs::path& file) {
  return "\"" + replace_all(replace_all(file, "\\", "\\\\"), "\"", "\\\"") + "\"";
}

}  // namespace

void wait_for_debugger(Link& link, const DebugFiles& files, const fs::path& socket) {
  std::string script = "set confirm off\nset architecture i386:x86-64\n";
  for (const auto& [module, file] : files) {
    if (module.empty()) {
      script += fmt::format("symbol-file {}\n", quoted_for_gdb(file));
      continue;
    }
    if (address_of(link, module, ".text").empty()) continue;
    script += "add-symbol-file " + quoted_for_gdb(file);
    for (const char* section : {".text", ".text.unlikely", ".rodata", ".data", ".bss"}) {
      if (const std::string address = address_of(link, module, section); !address.empty())
        script += fmt::format(" -s {} {}", section, address);
    }
    script += "\n";
  }
  const fs::path file = socket.parent_path() / "gdbinit";
  write_file(file, script + fmt::format("target remote {}\n", socket.string()));

  link.qemu().pause();
  progress(fmt::format("the guest waits until you attach and say \"continue\": gdb -x {}",
                       file.string()));
  link.qemu().wait_until_resumed();
}

}  // namespace rdmalab
