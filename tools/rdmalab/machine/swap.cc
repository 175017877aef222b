// SPDX-License-Identifier: GPL-2.0
#include "machine/swap.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <csignal>

#include "kernel/image.h"
#include "kernel/running.h"
#include "netlink/request.h"
#include "util/error.h"

namespace rdmalab {
namespace {

using Parameters = std::map<std::string, std::string>;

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

void load_stack(const ModuleFiles& files, Parameters parameters,
                const std::vector<SoftLink>& links) {
  Strings wanted;
  for (const auto& [name, file] : files) wanted.push_back(fs::absolute(file));
  for (const fs::path& file : ModuleIndex(running_modules()).load_order(wanted)) {
    const std::string name = module_name(file);
    if (!files.contains(name) && is_loaded(name)) continue;
    const std::string bytes = read_module(file);
    checked(syscall(SYS_init_module, bytes.data(), bytes.size(), parameters[name].c_str()),
            "cannot load " + file.string());
  }
  for (const SoftLink& link : links) netlink::new_rdma_link(link.name, link.driver, link.netdev);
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

void check_loadable(const ModuleFiles& files, bool allow_abi_change) {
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

  const AbiReport report = compare_abi(files, running_modules());
  if (report.compatible() || allow_abi_change) return;
  Strings symbols = report.changed;
  append(symbols, report.removed);
  throw Error(
      "these exports differ from the kernel's, so it would refuse {} of its modules: {}. See "
      "\"rdmalab abi\", or pass --allow-abi-change",
      report.refused.size(), join(symbols, ", "));
}

void swap_stack(const ModuleFiles& files) {
  if (const Strings holders = stack_holders(); !holders.empty()) {
    throw Error("the RDMA modules are in use; stop these first:\n{}",
                indent(join(holders, "\n"), "  "));
  }
  ModuleFiles before;
  Parameters parameters;
  for (const LoadedModule& module : loaded_stack()) {
    if (module.file.empty()) {
      throw Error(
          "the file of the loaded {} is not installed, so it could not be put back; rmmod it first",
          module.name);
    }
    before[module.name] = module.file;
    parameters[module.name] = module.parameters;
  }
  const std::vector<SoftLink> links = soft_links();
  for (const SoftLink& link : links) {
    if (!files.contains(link.driver == "rxe" ? "rdma_rxe" : link.driver)) {
      throw Error(
          "the device {0} would be left without a driver; run \"rdma link delete {0}\" first",
          link.name);
    }
  }

  const Uninterrupted guard;
  try {
    unload_stack();
    load_stack(files, parameters, links);
  } catch (const std::runtime_error& failure) {
    try {
      unload_stack();
      load_stack(before, parameters, links);
    } catch (const std::runtime_error& worse) {
      throw Error("{}; and putting back the old modules failed too: {}. See dmesg", failure.what(),
                  worse.what());
    }
    throw Error("{}; see dmesg. What was loaded before is back", failure.what());
  }
}

}  // namespace rdmalab
