// SPDX-License-Identifier: GPL-2.0
// How the kernel's own reporters begin. Drivers say "WARNING:" and "BUG:" of harmless things too.

#include "vm/faults.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <span>

namespace rdmalab {
namespace {

// Shell patterns, from the format strings of Linux 5.10, 6.1, 6.12 and 7.3.
constexpr std::array kForms = {
    // WARN(), BUG(), an oops and a panic
    "------------\\[ cut here ]------------",
    "WARNING: CPU: [0-9]* PID: [0-9]* at *",
    "WARNING: *at *, CPU#[0-9]*: */[0-9]*",
    "[Kk]ernel BUG at *+0x*",
    "kernel BUG at *:[0-9]*!",
    "BUG: failure at *:[0-9]*/*()!",
    "BUG: kernel NULL pointer dereference, address: *",
    "BUG: unable to handle page fault for address: *",
    "BUG: *stack guard page was hit at *",
    "*: [0-9a-f][0-9a-f][0-9a-f][0-9a-f] \\[#[1-9]*]* SMP*",
    "Unable to handle kernel * at virtual address *",
    "Internal error: *: * \\[#[1-9]*]*",
    "SError Interrupt on CPU*",
    "Kernel panic - not syncing: *",
    // Memory
    "BUG: K[ACM]SAN: *",
    "BUG: KFENCE: *",
    "UBSAN: * in *:[0-9]*",
    "BUG * ([NT]*ainted*): *",
    "BUG: Bad page *",
    "BUG: Bad rss-counter state *",
    "BUG: non-zero pgtables_bytes on freeing mm: *",
    "BUG: mempool element poison mismatch",
    "BUG: Dentry * still in use *",
    // lockdep
    "WARNING: possible circular locking dependency detected",
    "WARNING: possible irq lock inversion dependency detected",
    "WARNING: possible recursive locking detected",
    "WARNING: circular locking deadlock detected!",
    "WARNING: *-safe -> *-unsafe lock order detected",
    "WARNING: inconsistent lock state",
    "WARNING: bad unlock balance detected!",
    "WARNING: bad contention detected!",
    "WARNING: Nested lock was not taken",
    "WARNING: held lock freed!",
    "WARNING: */[0-9]* still has locks held!",
    "WARNING: lock held when returning to user space!",
    "WARNING: suspicious RCU usage",
    "WARNING: chain_key collision",
    "\\[ BUG: Invalid wait context ]",
    "BUG: key * has not been registered!",
    "BUG: looking up invalid subclass: *",
    "BUG: MAX_* too low!",
    "INFO: trying to register non-static key.",
    // Locks and contexts
    "BUG: spinlock * on CPU#*",
    "BUG: rwlock * on CPU#*",
    "BUG: sleeping function called from invalid context at *",
    "BUG: scheduling while atomic: *",
    "BUG: scheduling in a non-blocking section: *",
    "BUG: assuming * context at *",
    "BUG: using *() in preemptible *",
    "BUG: workqueue leaked *",
};

// These go by the clock.
constexpr std::array kStalls = {
    "INFO: task *:[0-9]* blocked* for more than [0-9]* seconds.",
    "*INFO: rcu_* detected *stall*",
    "*INFO: rcu_* self-detected stall on CPU",
    "*watchdog: BUG: soft lockup - CPU#*",
    "*Watchdog detected hard LOCKUP on cpu *",
    "BUG: workqueue lockup - pool*",
    "unregister_netdevice: waiting for * to become free. Usage count = *",
};

bool has_form(const std::string& message, std::span<const char* const> forms) {
  return std::ranges::any_of(
      forms, [&](const char* form) { return fnmatch(form, message.c_str(), 0) == 0; });
}

}  // namespace

bool is_stall(const std::string& message) {
  return has_form(message, kStalls);
}

bool is_fault(const std::string& message) {
  return has_form(message, kForms) || is_stall(message);
}

}  // namespace rdmalab
