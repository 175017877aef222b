// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>

#include "agent/requests.h"

namespace rdmalab::agent {
namespace {

// Its first sweep takes a while on a large fabric.
constexpr std::chrono::seconds kLongestSweep{240};
constexpr size_t kLongestExcerpt = 1500;

std::string last_words(const fs::path& folder) {
  std::string text;
  for (const char* name : {"opensm.out", "opensm.log"}) {
    const std::string all = fs::exists(folder / name) ? read_file(folder / name) : "";
    text += all.substr(all.size() - std::min(all.size(), kLongestExcerpt));
  }
  return text;
}

}  // namespace

void serve(const protocol::StartManager& request) {
  const fs::path folder = request.folder;
  const pid_t manager =
      start_daemon({folder, false, {"OSM_CACHE_DIR=" + folder.string()}, request.arguments},
                   folder / "opensm.out");
  try {
    for (const auto& entry : fs::directory_iterator("/sys/class/infiniband")) {
      const std::string device = entry.path().filename();
      wait_until(
          device + " to become active",
          [&] {
            if (waitpid(manager, nullptr, WNOHANG) != 0) throw std::runtime_error("OpenSM ended");
            return is_active(device);
          },
          kLongestSweep);
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(error.what() + (":\n" + last_words(folder)));
  }
}

}  // namespace rdmalab::agent
