// SPDX-License-Identifier: GPL-2.0
// soak SECONDS SEED: runs in a guest for "rdmalab test --soak". Workers pick operations at random,
// and name each before it begins.

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "soak/operations.h"

namespace rdmalab::soak {
namespace {

constexpr unsigned kWorkers = 3;

struct Operation {
  const char* name;
  void (*run)(Turn&);
  unsigned weight;
  bool alone = false;  // others would rightly fail beside it
};

constexpr std::array kOperations = {Operation{"connect", connect_and_send, 12},
                                    Operation{"reject", reject, 5},
                                    Operation{"map", write_map, 4},
                                    Operation{"dump", dump, 8},
                                    Operation{"device", churn_device, 5},
                                    Operation{"client", churn_client, 5},
                                    Operation{"bad-netlink", send_bad_netlink, 4},
                                    Operation{"bad-options", set_bad_options, 4},
                                    Operation{"link-fault", fail_link, 1, true},
                                    Operation{"reload", reload_modules, 1, true}};

// A worker that waits to be alone holds the gate, so that it does not starve.
Fd take_turn(bool alone) {
  const Fd gate = open_file("/tmp/soak-gate", O_RDWR | O_CREAT);
  Fd room = open_file("/tmp/soak-room", O_RDWR | O_CREAT);
  flock(gate.get(), LOCK_EX);
  flock(room.get(), alone ? LOCK_EX : LOCK_SH);
  return room;
}

int work(unsigned worker, unsigned seed, Clock::time_point end) {
  std::seed_seq sequence{seed, worker};
  std::mt19937 random(sequence);
  std::vector<unsigned> weights;
  for (const Operation& operation : kOperations) weights.push_back(operation.weight);
  std::discrete_distribution<size_t> choose(weights.begin(), weights.end());

  for (unsigned step = 1; Clock::now() < end; ++step) {
    const Operation& operation = kOperations.at(choose(random));
    Turn turn{worker, std::mt19937(random())};
    const Fd room = take_turn(operation.alone);
    dprintf(STDOUT_FILENO, "worker %u step %u: %s\n", worker, step, operation.name);
    // In a process of its own, which closes the devices when it ends.
    const std::string result = test::in_child([&] {
      operation.run(turn);
      return "done";
    });
    if (result == "done") continue;
    dprintf(STDOUT_FILENO, "worker %u step %u failed: %s\n", worker, step,
            result.empty() ? "it crashed" : result.c_str());
    return 1;
  }
  return 0;
}

int soak(std::chrono::seconds length, unsigned seed) {
  for (const char* module : {"rdmasim", "lab_cm", "lab_client"}) test::load_module(module);
  // libibverbs loads its providers at the first call, which takes longer than most operations. This
  // one opens no device.
  ibv_free_device_list(test::made(ibv_get_device_list(nullptr), "ibv_get_device_list"));
  const auto end = Clock::now() + length;
  for (unsigned worker = 0; worker < kWorkers; ++worker) {
    if (checked(fork(), "fork") == 0) _exit(work(worker, seed, end));
  }
  for (int status = 0; wait(&status) > 0;) {
    if (status != 0) return 1;
  }
  return 0;
}

}  // namespace
}  // namespace rdmalab::soak

int main(int argc, char** argv) {
  try {
    const rdmalab::Strings arguments(argv, argv + argc);
    return rdmalab::soak::soak(std::chrono::seconds(std::stol(arguments.at(1))),
                               static_cast<unsigned>(std::stoul(arguments.at(2))));
  } catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
