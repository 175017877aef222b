// SPDX-License-Identifier: GPL-2.0
#include "lib/infiniband.h"

#include <fcntl.h>
#include <sched.h>

#include <future>

namespace rdmalab::test {
namespace {

constexpr const char* kControl = "/sys/kernel/debug/rdmasim_ib/";
constexpr const char* kFolder = "/run/rdmalab/";

fs::path control(const std::string& name) {
  return kControl + name;
}

size_t sweeps() {
  const std::string log = read_file(std::string(kFolder) + "opensm.log");
  size_t count = 0;
  for (size_t at = 0; (at = log.find("SUBNET UP", at + 1)) != std::string::npos;) ++count;
  return count;
}

void after_a_sweep(const std::function<void()>& cause) {
  const size_t before = sweeps();
  cause();
  if (!eventually([&] { return sweeps() > before; })) throw Error("OpenSM did not sweep");
}

void reconfigure(const fs::path& file, const std::string& text) {
  text.empty() ? static_cast<void>(fs::remove(file)) : write_file(file, text + "\n");
  after_a_sweep([] { run("pkill -HUP -x opensm"); });
}

}  // namespace

void on_far_side(const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    const Fd netns = open_file("/run/netns/" + from_lab("RDMALAB_NETNS2"), O_RDONLY);
    checked(setns(netns.get(), CLONE_NEWNET), "setns");
    work();
  }).get();
}

std::unique_ptr<Listener> far_listener(const std::string& host, rdma_port_space space) {
  std::unique_ptr<Listener> listener;
  on_far_side([&] {
    listener = std::make_unique<Listener>(host.empty() ? from_lab("RDMALAB_ADDR2") : host, space);
  });
  return listener;
}

std::string port_attribute(const std::string& device, const std::string& name) {
  return trim(read_file(fmt::format("/sys/class/infiniband/{}/ports/1/{}", device, name)));
}

std::string lid_of(const std::string& device) {
  return std::to_string(std::stoi(port_attribute(device, "lid"), nullptr, 0));
}

int64_t counter(const std::string& command, const std::string& name) {
  const std::string text = run(command);
  const std::string line = lines(text.substr(text.find("\n" + name + ":") + 1)).at(0);
  return std::stoll(line.substr(line.rfind('.') + 1));
}

std::string switch_lid() {
  return words(read_file(control("nodes"))).at(3);
}

std::vector<uint64_t> SwitchCounters::read() {
  std::vector<uint64_t> counters;
  for (const std::string& line : lines(run(fmt::format("perfquery -X {} 2", switch_lid())))) {
    if (line.starts_with("XmtDataSL"))
      counters.push_back(std::stoull(line.substr(line.rfind('.') + 1)));
  }
  return counters;
}

bool joins_two_gids(const CmId& id) {
  const rdma_ib_addr& ends = id.get()->route.addr.addr.ibaddr;
  return std::memcmp(&ends.sgid, &ends.dgid, sizeof(ends.sgid)) != 0;
}

void cross(CmId& near, CmId& far, unsigned sl) {
  if (!joins_two_gids(near)) throw Error("both ends have the same GID");
  const std::string data(8000, static_cast<char>('a' + sl));
  const SwitchCounters counters;
  if (transfer(near, far, data) != data) throw Error("the data changed on its way");
  if (const uint64_t bytes = counters.bytes_on(sl); bytes < data.size())
    throw Error("the switch counted {} bytes on SL {}", bytes, sl);
}

// The mask ends the SA's header, and the record's SL is the low half of its byte 53.
PathQuery::PathQuery() : bytes(read_file(control("last-path-query"))) {
  constexpr size_t kRecord = 56;
  constexpr uint64_t kSelectsSl = 1 << 15;
  std::memcpy(&mask, &bytes.at(kRecord - sizeof(mask)), sizeof(mask));
  mask = be64toh(mask);
  if ((mask & kSelectsSl) != 0) sl = bytes.at(kRecord + 53) & 0xf;
}

MadFault::MadFault(const std::string& fault) {
  try_write(control("faults"), fault).check(fault);
}

MadFault::~MadFault() {
  try_write(control("faults"), "clear");
}

int64_t mad_count(const std::string& kind, const std::string& column) {
  const Strings all = words(read_file(control("faults")));
  return std::stoll(*(std::find(std::ranges::find(all, kind), all.end(), column) + 1));
}

uint64_t link_rate() {
  return std::stoull(read_file(control("link-rate")));
}

void set_link_rate(uint64_t rate) {
  try_write(control("link-rate"), std::to_string(rate)).check("set the link rate");
}

void set_link(const std::string& port, bool up) {
  try_write(control(up ? "link-up" : "link-down"), port).check("change the link at " + port);
}

Errno disturb_adapter(const std::string& file, const std::string& text) {
  return try_write(control(file), text);
}

void wait_for_fabric() {
  const std::string far = from_lab("RDMALAB_ADDR2");
  const bool up = eventually([&] {
    return capture({{"ping", "-c1", "-W0.5", far}}).status == 0 &&
           contains(capture({{"saquery", "-t", "300", "--src-to-dst",
                              port_attribute(device_name(), "lid") + ":" +
                                  port_attribute(from_lab("RDMALAB_DEV2"), "lid")}})
                        .out,
                    "PathRecord");
  });
  if (!up) throw Error("the fabric did not recover");
}

// The port's flag goes when the kernel has closed the process's files.
void kill_manager() {
  constexpr int64_t kIsSm = 1 << 1;
  run("pkill -KILL -x opensm");
  if (!eventually([] {
        return (std::stoll(port_attribute(device_name(), "cap_mask"), nullptr, 0) & kIsSm) == 0;
      }))
    throw Error("OpenSM did not end");
}

void start_manager() {
  after_a_sweep([] { run(fmt::format("opensm -B -F {}opensm.conf", kFolder)); });
}

ManagerSetting::ManagerSetting(const std::string& file, const std::string& text,
                               std::string afterwards)
    : file_(kFolder + file), afterwards_(std::move(afterwards)) {
  const std::string before = fs::exists(file_) ? read_file(file_) : "";
  afterwards_.insert(0, before);
  reconfigure(file_, before + text);
}

ManagerSetting::~ManagerSetting() {
  try {
    reconfigure(file_, afterwards_);
  } catch (const std::exception& error) {
    fprintf(stderr, "cannot restore %s: %s\n", file_.c_str(), error.what());
  }
}

}  // namespace rdmalab::test
