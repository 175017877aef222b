// SPDX-License-Identifier: GPL-2.0
#include "vm/debugger.h"

#include "base/step.h"

namespace rdmalab {
namespace {

// Empty if the module is not loaded, or has no such section.
std::string address_of(Channel& channel, const std::string& module, const std::string& section) {
  try {
    return trim(channel.read(fmt::format("/sys/module/{}/sections/{}", module, section)));
  } catch (const Error&) {
    return {};
  }
}

std::string quoted_for_gdb(const fs::path& file) {
  return "\"" + replace_all(replace_all(file, "\\", "\\\\"), "\"", "\\\"") + "\"";
}

}  // namespace

void wait_for_debugger(Channel& channel, const Architecture& arch, const fs::path& socket,
                       const DebugFiles& files, const fs::path& built_in, const fs::path& source) {
  std::string script =
      fmt::format("set confirm off\nset architecture {}\nset substitute-path {} {}\n", arch.gdb,
                  quoted_for_gdb(built_in), quoted_for_gdb(source));
  for (const auto& [module, file] : files) {
    if (module.empty()) {
      script += fmt::format("symbol-file {}\n", quoted_for_gdb(file));
      continue;
    }
    if (address_of(channel, module, ".text").empty()) continue;
    script += "add-symbol-file " + quoted_for_gdb(file);
    for (const char* section : {".text", ".text.unlikely", ".rodata", ".data", ".bss"}) {
      if (const std::string address = address_of(channel, module, section); !address.empty())
        script += fmt::format(" -s {} {}", section, address);
    }
    script += "\n";
  }
  const fs::path file = socket.parent_path() / "gdbinit";
  write_file(file, script + fmt::format("target remote {}\n", socket.string()));

  channel.qemu().pause();
  progress(fmt::format("the guest waits until you attach and say \"continue\": gdb -x {}",
                       file.string()));
  channel.qemu().wait_until_resumed();
}

}  // namespace rdmalab
