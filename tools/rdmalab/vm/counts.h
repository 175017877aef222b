// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace rdmalab {

// The sums of lab_counts over the guests that have ended. Any thread may use it.
class Counts {
 public:
  explicit Counts(size_t size) : sums_(size) {}

  size_t size() const { return sums_.size(); }

  void add(const std::vector<uint32_t>& more) {
    const std::scoped_lock guard(mutex_);
    for (size_t i = 0; i < more.size(); ++i) sums_.at(i) += more[i];
  }

  // For a guest whose counters could not be read.
  void add_loss(const std::string& cause) {
    const std::scoped_lock guard(mutex_);
    losses_.insert(cause);
  }

  std::set<std::string> losses() {
    const std::scoped_lock guard(mutex_);
    return losses_;
  }

  std::vector<uint64_t> sums() {
    const std::scoped_lock guard(mutex_);
    return sums_;
  }

 private:
  std::mutex mutex_;
  std::vector<uint64_t> sums_;
  std::set<std::string> losses_;
};

}  // namespace rdmalab
