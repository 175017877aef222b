// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <net/if.h>
#include <sys/syscall.h>

#include <csignal>

#include "base/step.h"
#include "live/machine.h"
#include "live/request.h"

namespace rdmalab {
namespace {

bool is_loaded(const std::string& name) {
  return fs::exists("/sys/module/" + name + "/initstate");
}

bool signatures_enforced() {
  const auto reads = [](const char* file, const char* text) {
    return fs::exists(file) && contains(read_file(file), text);
  };
  return reads("/sys/module/module/parameters/sig_enforce", "Y") ||
         reads("/sys/kernel/security/lockdown", "[integrity]") ||
         reads("/sys/kernel/security/lockdown", "[confidentiality]");
}

// The CRCs of the kernel's symbols, as far as its own RDMA modules know them.
Symbols known_symbols(const ModuleIndex& index) {
  Symbols known;
  for (const auto& [name, file] : modules_in(running_modules() / "kernel/drivers/infiniband")) {
    if (contains(stack_modules(), name)) known.merge(index.imports(file));
  }
  return known;
}

void unload_stack() {
  for (auto name = stack_modules().rbegin(); name != stack_modules().rend(); ++name) {
    if (is_loaded(*name))
      checked(syscall(SYS_delete_module, name->c_str(), O_NONBLOCK), "cannot unload " + *name);
  }
}

void load_stack(const ModuleFiles& files, Settings settings) {
  Strings wanted;
  for (const auto& [name, file] : files) wanted.push_back(fs::absolute(file));
  for (const fs::path& file : ModuleIndex(running_modules()).load_order(wanted)) {
    const std::string name = module_name(file);
    if (!files.contains(name) && is_loaded(name)) continue;
    const std::string bytes = read_module(file);
    checked(syscall(SYS_init_module, bytes.data(), bytes.size(), settings.parameters[name].c_str()),
            "cannot load " + file.string());
  }
  for (const SoftLink& link : settings.links) {
    if (if_nametoindex(link.netdev.c_str()) != 0) {
      netlink::new_rdma_link(link.name, link.driver, link.netdev);
    } else {
      progress(fmt::format("{} is not made again, since {} is gone", link.name, link.netdev));
    }
  }
}

// An interrupt must not leave the machine between two stacks.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

void check_loadable(const ModuleFiles& files) {
  const ModuleIndex index(running_modules());
  Symbols known = known_symbols(index);
  for (const auto& [name, file] : files) {
    for (const auto& [symbol, crc] : index.exports(file)) known[symbol] = crc;
  }

  for (const auto& [name, file] : files) {
    const Strings magic = words(index.info(file, "vermagic"));
    if (magic.empty()) throw Error("{} is not a kernel module", file.string());
    if (magic[0] != running_release()) {
      throw Error("{} is built for Linux {}, and this is {}; build with -k running", file.string(),
                  magic[0], running_release());
    }
    if (signatures_enforced() && index.info(file, "sig_id").empty()) {
      throw Error(
          "this kernel loads only signed modules, and {} is not; sign them with \"make "
          "modules_install SIGN_KEY=\"",
          file.string());
    }
    for (const auto& [symbol, crc] : index.imports(file)) {
      if (crc != 0 && known.contains(symbol) && known[symbol] != crc) {
        throw Error(
            "{} expects another CRC of {} than this kernel has; build against its own headers",
            file.string(), symbol);
      }
    }
  }
}

void swap_stack(const ModuleFiles& files, const ModuleFiles& undo) {
  if (const Strings holders = stack_holders(); !holders.empty()) {
    throw Error("the RDMA modules are in use; stop these first:\n{}",
                indent(join(holders, "\n"), "  "));
  }
  ModuleFiles before;
  Settings now;
  for (const LoadedModule& module : loaded_stack()) {
    if (module.file.empty()) {
      throw Error(
          "the file of the loaded {} is not installed, so it could not be put back; rmmod it first",
          module.name);
    }
    before[module.name] = module.file;
    now.parameters[module.name] = module.parameters;
  }
  now.links = soft_links();

  // What an interrupted swap took away is only in its record.
  const std::optional<Settings> unfinished = unfinished_swap();
  Settings wanted = unfinished.value_or(Settings());
  for (const auto& [name, parameters] : now.parameters) wanted.parameters[name] = parameters;
  for (const SoftLink& link : now.links) {
    if (std::ranges::count(wanted.links, link.name, &SoftLink::name) == 0)
      wanted.links.push_back(link);
  }
  for (const SoftLink& link : wanted.links) {
    if (!files.contains(link.driver == "rxe" ? "rdma_rxe" : link.driver)) {
      throw Error(
          "the device {0} would be left without a driver; run \"rdma link delete {0}\" first",
          link.name);
    }
  }

  const Uninterrupted guard;
  record_modules(undo);
  begin_swap(wanted);
  try {
    unload_stack();
    load_stack(files, wanted);
  } catch (const std::runtime_error& failure) {
    try {
      unload_stack();
      load_stack(before, now);
    } catch (const std::runtime_error& worse) {
      throw Error(
          "{}; and putting back the old modules failed too: {}. See dmesg, and try \"rdmalab "
          "unload\"",
          failure.what(), worse.what());
    }
    if (!unfinished) end_swap();
    throw Error("{}; see dmesg. What was loaded before is back", failure.what());
  }
  end_swap();
}

}  // namespace rdmalab
