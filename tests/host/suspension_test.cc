// SPDX-License-Identifier: GPL-2.0
// A run that is suspended for a while, as by Ctrl-Z.

#include "host/tool.h"

namespace rdmalab {
namespace {

// Stops the tool and QEMU at the script's first line of output. The script then gets a line of
// input. The kernel calls 20 s a lockup.
Output suspended(const std::string& script, const Strings& options = {}) {
  const std::string stop = R"sh(coproc { exec "$@"; }
      tool=$COPROC_PID; read -r <&$COPROC; both="$tool $(pgrep -P $tool)"
      kill -STOP $both; sleep 25; kill -CONT $both; echo >&${COPROC[1]}; wait $tool)sh";
  Strings argv = {"bash", "-c", stop, "bash"};
  append(argv, script_command(script, options, {}).argv);
  return capture({argv});
}

TEST(SlowSuspension, DoesNotCountTowardsTheTimeLimit) {
  EXPECT_THAT(suspended("echo 0 > /proc/sys/kernel/watchdog;"
                        "echo 1 > /sys/module/rcupdate/parameters/rcu_cpu_stall_suppress;"
                        "echo up; read line",
                        {"--timeout", "20"}),
              FailsSaying(0, "was suspended for"));
}

// The watchdog excuses a CPU that has been idle since its last look, and looks every 4 s.
TEST(SlowSuspension, MakesAStallNeitherAFaultNorAPass) {
  EXPECT_THAT(suspended("for cpu in 0 1; do taskset -c $cpu sh -c 'while :; do :; done' & done;"
                        "sleep 9; echo up; read line; sleep 1"),
              FailsSaying(kExitLabError, "may be only the time for which rdmalab was suspended"));
}

}  // namespace
}  // namespace rdmalab
