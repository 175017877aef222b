// SPDX-License-Identifier: GPL-2.0
// mix STOCK_SIW: in a patched guest, loads each of our modules alone among stock ones, and each
// stock one alone among ours. It prints a line for each mix, with what went wrong or "works".

#include <sys/syscall.h>

#include "lib/cm.h"
#include "lib/devices.h"
#include "lib/kernel_consumer.h"
#include "live/nldev.h"

namespace rdmalab::test {
namespace {

const Strings kStack = {"ib_core", "ib_uverbs", "ib_umad",  "ib_cm", "iw_cm",
                        "rdma_cm", "rdma_ucm",  "rdma_rxe", "siw"};
const Strings kLab = {"rdmasim", "lab_client"};

using Files = std::map<std::string, std::string>;

Files modules_below(const fs::path& folder) {
  Files files;
  for (const fs::path& file : files_below(folder)) {
    if (contains(kStack, file.stem().string()) || contains(kLab, file.stem().string()))
      files[file.stem()] = read_file(folder / file);
  }
  return files;
}

Errno insmod(const std::string& bytes) {
  return Errno::of(static_cast<int>(syscall(SYS_init_module, bytes.data(), bytes.size(), "")));
}

void unload_all() {
  Strings names = kStack;
  append(names, kLab);
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    if (fs::exists("/sys/module/" + *name))
      checked(syscall(SYS_delete_module, name->c_str(), 0), "cannot unload " + *name);
  }
}

// ib_core reads these out of rdma_cm's private structure.
void expect_listed(const std::string& device, uint32_t qpn) {
  for (const auto& id : nldev::objects(nldev::device(device), nldev::kCmId, false).entries) {
    if (id.contains(RDMA_NLDEV_ATTR_RES_LQPN) && id.number(RDMA_NLDEV_ATTR_RES_LQPN) == qpn) return;
  }
  throw Error("netlink does not list the connection on {}", device);
}

std::string use_stack() {
  const SimDevice switchdev("switchdev:4");
  netlink::new_rdma_link("rxe0", "rxe", "lab0");
  netlink::new_rdma_link("siw0", "siw", "extra");

  Listener server("0.0.0.0", RDMA_PS_TCP, 7471);
  for (const auto& [device, host] : {std::pair("rxe0", address()), {"siw0", "192.0.2.71"}}) {
    CmId client;
    const auto passive = connect(client, server, host);
    if (transfer(client, *passive, "hello") != "hello") throw Error("no data on {}", device);
    expect_listed(device, client.qp()->qp_num);
  }

  KernelClient plain(switchdev.name(), Filter::kNone);
  plain.enrol().check("a client without a filter");
  KernelClient choosy(switchdev.name(), Filter::kDeclines);
  const Errno result = choosy.enrol();
  if (choosy.counts().added != 0) throw Error("a client got a device that it declines");
  return result.value == 0 ? "works" : "works, and refuses a filter with " + result.name();
}

std::string try_stack() {
  try {
    return in_child(use_stack);
  } catch (const Error& error) {
    return error.what();
  }
}

void try_mixes(const fs::path& stock_siw) {
  const fs::path tree = "/lib/modules/" + trim(read_file("/proc/sys/kernel/osrelease"));
  const Files ours = modules_below(tree / "updates");
  Files stock = modules_below(tree / "kernel/drivers/infiniband");
  stock["siw"] = read_file(stock_siw);
  run("modprobe siw");
  run("ip link add extra up type dummy");
  run("ip address add 192.0.2.71/32 dev extra");

  for (const bool alone_is_ours : {true, false}) {
    for (const std::string& alone : kStack) {
      unload_all();
      std::string refused;
      for (const std::string& name : kStack) {
        if (insmod(((name == alone) == alone_is_ours ? ours : stock).at(name)).value == 0) continue;
        refused += "insmod refuses " + name + ", and the rest ";
        insmod(stock.at(name)).check(name);
      }
      for (const std::string& name : kLab) insmod(ours.at(name)).check(name);
      fmt::print("{} {}: {}{}\n", alone_is_ours ? "our" : "stock", alone, refused, try_stack());
      fflush(stdout);
    }
  }
}

}  // namespace
}  // namespace rdmalab::test

int main(int argc, char** argv) {
  return rdmalab::test::guarded([&] { rdmalab::test::try_mixes(argc > 1 ? argv[1] : ""); });
}
