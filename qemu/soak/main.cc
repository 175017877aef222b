// SPDX-License-Identifier: GPL-2.0
// soak SECONDS SEED: runs in a guest for "rdmalab test --soak". Workers pick operations at random,
// and name each before it begins.

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <atomic>

#include "soak/operations.h"

namespace rdmalab::soak {
namespace {

constexpr unsigned kWorkers = 3;

// What an operation needs of the other workers.
enum class Needs {
  kNothing,
  kQuiet,          // they would rightly fail beside it
  kClosedDevices,  // librdmacm closes them only when its process ends
};

struct Operation {
  const char* name;
  void (*run)(Turn&);
  unsigned weight;
  Needs needs = Needs::kNothing;
};

constexpr std::array kOperations = {Operation{"connect", connect_and_send, 12},
                                    Operation{"reject", reject, 5},
                                    Operation{"map", write_map, 4},
                                    Operation{"dump", dump, 8},
                                    Operation{"device", churn_device, 5},
                                    Operation{"client", churn_client, 5},
                                    Operation{"bad-netlink", send_bad_netlink, 4},
                                    Operation{"bad-options", set_bad_options, 4},
                                    Operation{"link-fault", fail_link, 1, Needs::kQuiet},
                                    Operation{"link-rate", change_link_rate, 3, Needs::kQuiet},
                                    Operation{"reload", reload_modules, 1, Needs::kClosedDevices}};

// A worker that waits to be alone holds the gate, so that it does not starve.
Fd take_turn(bool alone) {
  const Fd gate = open_file("/tmp/soak-gate", O_RDWR | O_CREAT);
  Fd room = open_file("/tmp/soak-room", O_RDWR | O_CREAT);
  flock(gate.get(), LOCK_EX);
  flock(room.get(), alone ? LOCK_EX : LOCK_SH);
  return room;
}

// Shared by all processes. Starting one takes longer than most operations, so a worker keeps its
// process until some operation needs the devices closed.
struct Soak {
  unsigned seed;
  Clock::time_point end;
  std::array<unsigned, kWorkers> steps = {};  // that each worker has done
  std::atomic<bool> closing = false;

  std::pair<const Operation&, Turn> next(unsigned worker) const {
    std::seed_seq sequence{seed, worker, steps.at(worker)};
    Turn turn{worker, std::mt19937(sequence)};
    std::vector<unsigned> weights;
    for (const Operation& operation : kOperations) weights.push_back(operation.weight);
    const size_t choice =
        std::discrete_distribution<size_t>(weights.begin(), weights.end())(turn.random);
    return {kOperations.at(choice), turn};
  }

  bool is_waiting_to_close(unsigned worker) const {
    return next(worker).first.needs == Needs::kClosedDevices;
  }

  void step(unsigned worker) {
    auto [operation, turn] = next(worker);
    const Fd room = take_turn(operation.needs != Needs::kNothing);
    dprintf(STDOUT_FILENO, "worker %u step %u: %s\n", worker, steps.at(worker) + 1, operation.name);
    operation.run(turn);
    ++steps.at(worker);
  }

  void start(unsigned worker, const std::function<void()>& work) const {
    if (checked(fork(), "fork") != 0) return;
    try {
      work();
    } catch (const std::exception& error) {
      dprintf(STDOUT_FILENO, "worker %u step %u failed: %s\n", worker, steps.at(worker) + 1,
              error.what());
      _exit(1);
    }
    _exit(0);
  }
};

bool all_succeed() {
  for (int status = 0; wait(&status) > 0;) {
    if (WIFSIGNALED(status))
      dprintf(STDOUT_FILENO, "a worker crashed: %s\n", strsignal(WTERMSIG(status)));
    if (status != 0) return false;
  }
  return true;
}

int soak(std::chrono::seconds length, unsigned seed) {
  for (const char* module : {"rdmasim", "lab_cm", "lab_client"}) test::load_module(module);
  // libibverbs loads its providers at the first call, which is slow. This one opens no device.
  ibv_free_device_list(test::made(ibv_get_device_list(nullptr), "ibv_get_device_list"));
  void* shared =
      mmap(nullptr, sizeof(Soak), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked(shared != MAP_FAILED ? 0 : -1, "mmap");
  Soak& state = *new (shared) Soak{seed, Clock::now() + length};

  while (Clock::now() < state.end) {
    state.closing = false;
    for (unsigned worker = 0; worker < kWorkers; ++worker) {
      state.start(worker, [&] {
        while (!state.closing && Clock::now() < state.end && !state.is_waiting_to_close(worker))
          state.step(worker);
        state.closing = true;
      });
    }
    if (!all_succeed()) return 1;
    for (unsigned worker = 0; worker < kWorkers && Clock::now() < state.end; ++worker) {
      if (!state.is_waiting_to_close(worker)) continue;
      state.start(worker, [&] { state.step(worker); });
      if (!all_succeed()) return 1;
    }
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
