// SPDX-License-Identifier: GPL-2.0
#include "workloads/workload.h"

#include <infiniband/verbs.h>

#include "live/nldev.h"

namespace rdmalab::test {

std::map<std::string, void (*)()>& built_in_workloads() {
  static std::map<std::string, void (*)()> all;
  return all;
}

void await(const std::string& what, const std::function<bool()>& holds) {
  if (!eventually(holds)) throw Error("gave up waiting for {}", what);
}

std::string pattern(size_t size, unsigned seed) {
  std::vector<uint64_t> numbers(size / sizeof(uint64_t) + 1);
  uint64_t next = seed;
  for (uint64_t& number : numbers)
    number = next = next * 6364136223846793005U + 1442695040888963407U;
  return {reinterpret_cast<const char*>(numbers.data()), size};
}

void compare(std::string_view got, std::string_view sent, const std::string& what) {
  if (got == sent) return;
  throw Error("wrong data in {}: {} bytes came of {}, and byte {} is the first that differs", what,
              got.size(), sent.size(), std::ranges::mismatch(got, sent).in1 - got.begin());
}

void put(const fs::path& file, const std::string& text) {
  try_write(file, text).check(fmt::format("cannot write \"{}\" to {}", trim(text), file.string()));
}

size_t rc_qps() {
  size_t count = 0;
  for (const nldev::Device& device : nldev::devices()) {
    for (const nldev::Attributes& qp : nldev::objects(device, nldev::kQp, false).entries) {
      if (qp.number(RDMA_NLDEV_ATTR_RES_TYPE) == IBV_QPT_RC) ++count;
    }
  }
  return count;
}

Setup::~Setup() {
  while (!undos_.empty()) guarded([&] { end(); });
}

fs::path Setup::folder(const fs::path& path) {
  if (fs::create_directory(path)) at_end([=] { fs::remove(path); });
  return path;
}

fs::path Setup::link(const fs::path& target, const fs::path& path) {
  fs::create_symlink(target, path);
  at_end([=] { fs::remove(path); });
  return path;
}

void Setup::end() {
  while (!undos_.empty()) {
    const auto undo = std::move(undos_.front());
    undos_.pop_front();
    undo();
  }
}

}  // namespace rdmalab::test
