// SPDX-License-Identifier: GPL-2.0
// Takes a guest apart, so that the faults of removal show. The tool keeps the time of each step.

#include <linux/rtnetlink.h>
#include <mntent.h>
#include <net/if.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <map>
#include <sstream>

#include "agent/namespaces.h"
#include "agent/requests.h"
#include "live/request.h"

namespace rdmalab::agent {
namespace {

using namespace std::chrono_literals;

// For timers and work that the command, or a module's exit, has left behind.
constexpr auto kLinger = 200ms;
// For the last references to a module that is not ours to judge, and for sockets that are closing.
constexpr auto kLongestRelease = 2s;
// For a killed process that waits for nothing
constexpr auto kLongestDeath = 1s;

constexpr const char* kEndingProcesses = "end the command's processes";
constexpr const char* kNamespaces = "/run/netns";

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code missing;
  return {fs::directory_iterator(folder, missing), fs::directory_iterator()};
}

bool is_kernel_thread(const fs::path& process) {
  constexpr unsigned kKernelThread = 0x200000;  // PF_KTHREAD
  const Fd file(open((process / "stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 512> stat{};
  if (read(file.get(), stat.data(), stat.size() - 1) <= 0) return true;
  // The flags are the seventh field after the name.
  std::istringstream fields(strrchr(stat.data(), ')') + 1);
  std::string field;
  for (int i = 0; i < 7; ++i) fields >> field;
  return (std::stoul(field) & kKernelThread) != 0;
}

// Not kill(-1): some kernel threads take SIGKILL, and their owners do not expect it. Returns
// whether all have ended.
bool end_processes(
    std::chrono::steady_clock::time_point patience = std::chrono::steady_clock::time_point::max()) {
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG | __WALL)) >= 0;) {
    if (ended > 0) continue;
    if (std::chrono::steady_clock::now() >= patience) return false;
    for (const fs::path& process : entries_of("/proc")) {
      const auto pid = static_cast<pid_t>(strtol(process.filename().c_str(), nullptr, 10));
      if (pid > 1 && !is_kernel_thread(process)) kill(pid, SIGKILL);
    }
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

Strings mount_points(std::string table) {
  Strings points;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fmemopen(table.data(), table.size(), "r"),
                                                   fclose);
  while (const mntent* entry = getmntent(file.get())) points.emplace_back(entry->mnt_dir);
  return points;
}

std::map<uint32_t, std::string> rdma_devices() {
  std::map<uint32_t, std::string> names;
  // Asking would load the core.
  if (entries_of("/sys/class/infiniband").empty()) return names;
  netlink::Request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), NLM_F_DUMP)
      .send(NETLINK_RDMA, "cannot list the devices", [&](const nlmsghdr& reply) {
        uint32_t index = 0;
        const auto* end = static_cast<const char*>(mnl_nlmsg_get_payload_tail(&reply));
        for (const auto* field = static_cast<const nlattr*>(mnl_nlmsg_get_payload(&reply));
             mnl_attr_ok(field, static_cast<int>(end - reinterpret_cast<const char*>(field)));
             field = mnl_attr_next(field)) {
          if (field->nla_type == RDMA_NLDEV_ATTR_DEV_INDEX) index = mnl_attr_get_u32(field);
          if (field->nla_type == RDMA_NLDEV_ATTR_DEV_NAME) names[index] = mnl_attr_get_str(field);
        }
      });
  return names;
}

// A device that neither way removes goes with the module that made it.
void remove_device(uint32_t index, const std::string& name) {
  if (netlink::delete_rdma_link(index).try_send(NETLINK_RDMA) == 0) return;
  const Fd simulated(open("/sys/devices/rdmasim/del_device", O_WRONLY | O_CLOEXEC));
  dprintf(simulated.get(), "%s", name.c_str());
}

void unplug_adapter(const std::string& name) {
  const Fd fabric(open("/sys/kernel/debug/rdmasim_ib/unplug", O_WRONLY | O_CLOEXEC));
  dprintf(fabric.get(), "%s", name.c_str());
}

// Either way returns only when the last reference to it is gone. The loopback has neither.
void remove_interface(const fs::path& folder) {
  netlink::Request request(RTM_DELLINK, NLM_F_ACK);
  request.header<ifinfomsg>().ifi_index =
      static_cast<int>(if_nametoindex(folder.filename().c_str()));
  if (request.try_send(NETLINK_ROUTE) == 0) return;
  std::error_code missing;
  const fs::path device = fs::canonical(folder / "device", missing);
  if (device.filename().native().starts_with("virtio"))
    write_file(device / "driver/unbind", device.filename().native());
}

// What is made in configfs pins its module. What the kernel made there cannot be removed.
void empty_configfs(const fs::path& folder, bool links_only) {
  for (const fs::path& entry : entries_of(folder)) {
    const fs::file_status status = fs::symlink_status(entry);
    if (fs::is_symlink(status)) unlink(entry.c_str());
    if (!fs::is_directory(status)) continue;
    empty_configfs(entry, links_only);
    if (!links_only) rmdir(entry.c_str());
  }
}

// Only programs have the sockets of such a module, and each of those holds it.
bool has_own_sockets(const std::string& module) {
  // The column with a protocol's module is the only one that has such names.
  return contains(read_file("/proc/net/protocols"), " " + module + " ");
}

class Teardown {
 public:
  Teardown(const Strings& modules, Port& port) : modules_(modules), port_(port) {}

  void run(const std::string& old_mounts, const protocol::TearDown& request) {
    const auto start = std::chrono::steady_clock::now();
    step(kEndingProcesses);
    const bool have_ended =
        request.may_lack_peer ? end_processes(start + kLongestDeath) : end_processes();
    const Strings old = mount_points(old_mounts);
    const Strings mounts = mount_points(read_file("/proc/self/mounts"));
    for (auto point = mounts.rbegin(); point != mounts.rend(); ++point) {
      if (!contains(old, *point)) unmount(*point);
    }
    std::this_thread::sleep_until(start + kLinger);

    for (const auto& [index, name] : rdma_devices()) {
      step("remove the device " + name);
      remove_device(index, name);
      // It would go with its module, which the process that waits for it may hold.
      if (!have_ended) unplug_adapter(name);
    }
    if (!have_ended) {
      step(kEndingProcesses);
      end_processes();
    }
    step("empty configfs");
    for (const bool links_only : {true, false}) empty_configfs("/sys/kernel/config", links_only);
    for (const std::string& module : request.others) {
      // The sockets may be in another module than the transport, as those of RDS are.
      if (fs::exists("/sys/module/ib_core/holders/" + module) || has_own_sockets(module))
        upper_layers_.push_back(module);
    }
    for (const std::string& module : modules_) unload(module);
    for (const std::string& module : request.others) unload(module);
    const auto unloaded = std::chrono::steady_clock::now();
    remove_network();
    std::this_thread::sleep_until(unloaded + kLinger);
    if (request.validate_slabs) validate_slabs();
  }

 private:
  void step(const std::string& what) { port_.send({protocol::Printed{false}, what}); }

  void unmount(const fs::path& point) {
    step("unmount " + point.string());
    if (point.parent_path() == kNamespaces) {
      Fd netns(open(point.c_str(), O_RDONLY | O_CLOEXEC));
      const std::string name = "the namespace " + point.filename().string();
      namespaces_.emplace(name, watch_namespace(netns));
      if (has_sockets(netns)) with_sockets_.emplace(name, std::move(netns));
    }
    umount2(point.c_str(), MNT_DETACH);
  }

  // The modules have closed theirs by now, and a connection still has its interface to end through.
  void await_sockets() {
    for (const auto& [name, netns] : std::exchange(with_sockets_, {})) {
      step("close the sockets of " + name);
      const auto patience = std::chrono::steady_clock::now() + kLongestRelease;
      while (has_sockets(netns)) {
        if (std::chrono::steady_clock::now() > patience) {
          throw std::runtime_error(name +
                                   " still has sockets, and teardown cannot tell whether they have "
                                   "leaked; clean up in the command, or pass --no-teardown");
        }
        std::this_thread::sleep_for(10ms);
      }
    }
  }

  void remove_network() {
    for (const fs::path& point : entries_of(kNamespaces)) unmount(point);
    await_sockets();
    for (const fs::path& folder : entries_of("/sys/class/net")) {
      step("remove the interface " + folder.filename().string());
      remove_interface(folder);
    }
    const auto await_end = [&](const std::string& what, int id) {
      step("remove " + what);
      while (namespace_lives(id)) std::this_thread::sleep_for(5ms);
    };
    for (const auto& [name, id] : namespaces_) await_end(name, id);
    // The kernel ends them one batch after the other, so the end of a later one shows that of all.
    const int last = watch_namespace(spare_namespace());
    await_end("the interfaces of other namespaces", last);
  }

  // A write to freed memory would otherwise show only when that is used again.
  void validate_slabs() {
    step("check the slabs");
    for (const fs::path& cache : entries_of("/sys/kernel/slab")) {
      if (!cache.filename().native().starts_with("kmalloc-")) continue;
      const Fd file(open((cache / "validate").c_str(), O_WRONLY | O_CLOEXEC));
      std::ignore = write(file.get(), "1", 1);
    }
  }

  bool pass_over(const std::string& module, const char* why) {
    staying_.push_back(module);
    port_.send({protocol::Printed{true}, "the module " + module + why});
    return false;
  }

  // Returns whether it is gone.
  bool unload(const std::string& module) {
    const fs::path folder = "/sys/module/" + module;
    if (!fs::exists(folder / "initstate")) return true;
    if (contains(staying_, module)) return false;
    bool unused = true;
    for (const fs::path& holder : entries_of(folder / "holders"))
      unused = unload(holder.filename()) && unused;
    if (!unused) return false;

    step("unload the module " + module);
    const auto patience = std::chrono::steady_clock::now() + kLongestRelease;
    for (bool told = false; syscall(SYS_delete_module, module.c_str(), O_NONBLOCK) != 0;) {
      if (errno == EBUSY) return pass_over(module, ", which has no exit function");
      if (errno == ENOENT) break;
      if (errno != EWOULDBLOCK) check(-1, "cannot unload the module " + module);
      std::this_thread::sleep_for(10ms);
      if (std::chrono::steady_clock::now() < patience) continue;
      if (!contains(modules_, module) && !contains(upper_layers_, module))
        return pass_over(module, ", which is in use");
      // A module that stays, or a mount that hangs, may rightly hold this one.
      if (!(contains(modules_, module) || has_own_sockets(module)) || !staying_.empty()) {
        throw std::runtime_error("teardown cannot tell whether a reference to the module " +
                                 module +
                                 " has leaked, since what is left may hold it; clean up in the "
                                 "command, or pass --no-teardown");
      }
      if (!std::exchange(told, true)) step("unload the module " + module + ", which is in use");
    }
    return true;
  }

  const Strings& modules_;
  Port& port_;
  Strings upper_layers_;  // that the change reached, outside drivers/infiniband
  Strings staying_;
  std::map<std::string, int> namespaces_;   // that are to end
  std::map<std::string, Fd> with_sockets_;  // those of them that had some when they were unmounted
};

}  // namespace

void tear_down(const protocol::TearDown& request, const std::string& mounts, Port& port) {
  Teardown(request.modules, port).run(mounts, request);
}

}  // namespace rdmalab::agent
