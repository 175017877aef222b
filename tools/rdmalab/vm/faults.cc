// SPDX-License-Identifier: GPL-2.0
#include "vm/faults.h"

#include <fnmatch.h>

#include "base/pattern.h"

namespace rdmalab {
namespace {

// A report has its trace within so many lines.
constexpr size_t kLongestReport = 150;
constexpr size_t kMostTitles = 100;

enum class Role {
  kReport,
  kSequel,  // it is part of the report before, if there is one
  kAlone,   // no trace follows
};

// Drivers say "WARNING:" and "BUG:" of harmless things too, so this is a whole line as a shell
// pattern. Without a kind, that is the line up to " in ".
struct Form {
  const char* pattern;
  const char* kind = nullptr;
  Role role = Role::kReport;
  bool is_stall = false;  // it goes by the clock
};

// From the format strings of Linux 5.10, 6.1, 6.12 and 7.3.
const std::vector<Form> kForms = {
    // WARN(), BUG(), an oops and a panic
    {"------------\\[ cut here ]------------", "", Role::kAlone},
    {"WARNING: CPU: [0-9]* PID: [0-9]* at *", "WARNING"},
    {"WARNING: *at *, CPU#[0-9]*: */[0-9]*", "WARNING"},
    {"[Kk]ernel BUG at *+0x*", "kernel BUG"},
    {"kernel BUG at *:[0-9]*!", "kernel BUG"},
    {"BUG: failure at *:[0-9]*/*()!", "kernel BUG"},
    {"BUG: kernel NULL pointer dereference, address: *", "NULL pointer dereference"},
    {"BUG: unable to handle page fault for address: *", "page fault"},
    {"BUG: *stack guard page was hit at *", "stack overflow"},
    {"*general protection fault*: [0-9a-f]* \\[#[1-9]*]* SMP*", "general protection fault",
     Role::kSequel},
    {"*: [0-9a-f][0-9a-f][0-9a-f][0-9a-f] \\[#[1-9]*]* SMP*", "oops", Role::kSequel},
    {"Unable to handle kernel NULL pointer * at virtual address *", "NULL pointer dereference"},
    {"Unable to handle kernel * at virtual address *", "page fault"},
    {"Internal error: *: * \\[#[1-9]*]*", "oops", Role::kSequel},
    {"SError Interrupt on CPU*", "SError"},
    {"Kernel panic - not syncing: *Fatal exception*", "", Role::kAlone},
    {"Kernel panic - not syncing: *", "panic", Role::kSequel},
    // Memory
    {"BUG: K[ACM]SAN: *"},
    {"BUG: KFENCE: *"},
    {"UBSAN: * in *:[0-9]*"},
    {"BUG * ([NT]*ainted*): *", "slab corruption"},
    {"BUG: Bad page *", "bad page"},
    {"BUG: Bad rss-counter state *", "bad RSS counter", Role::kAlone},
    {"BUG: non-zero pgtables_bytes on freeing mm: *", "leak of page tables", Role::kAlone},
    {"BUG: mempool element poison mismatch", "mempool corruption"},
    {"BUG: Dentry * still in use *", "dentry in use"},
    {"unreferenced object 0x* (size [0-9]*):", "memory leak"},
    // A command that scans may also clear what it finds, as blktests does.
    {"kmemleak: [0-9]* new suspected memory leaks *", "memory leak", Role::kAlone},
    // lockdep
    {"WARNING: possible circular locking dependency detected", "possible deadlock"},
    {"WARNING: possible irq lock inversion dependency detected", "possible deadlock"},
    {"WARNING: possible recursive locking detected", "recursive locking"},
    {"WARNING: circular locking deadlock detected!", "deadlock"},
    {"WARNING: *-safe -> *-unsafe lock order detected", "unsafe lock order"},
    {"WARNING: inconsistent lock state", "inconsistent lock state"},
    {"WARNING: bad unlock balance detected!", "bad unlock balance"},
    {"WARNING: bad contention detected!", "bad contention"},
    {"WARNING: Nested lock was not taken", "nested lock not taken"},
    {"WARNING: held lock freed!", "held lock freed"},
    {"WARNING: */[0-9]* still has locks held!", "lock held at exit"},
    {"WARNING: lock held when returning to user space!", "lock held on return"},
    {"WARNING: suspicious RCU usage", "suspicious RCU usage"},
    {"WARNING: chain_key collision", "lockdep's key collision", Role::kAlone},
    {"\\[ BUG: Invalid wait context ]", "invalid wait context"},
    {"BUG: key * has not been registered!", "unregistered lock key"},
    {"BUG: looking up invalid subclass: *", "invalid lock subclass"},
    {"BUG: MAX_* too low!", "lockdep out of room", Role::kAlone},
    {"INFO: trying to register non-static key.", "uninitialised lock"},
    // Locks and contexts
    {"BUG: spinlock * on CPU#*", "bad spinlock"},
    {"BUG: rwlock * on CPU#*", "bad rwlock"},
    {"BUG: sleeping function called from invalid context at *", "sleep in atomic context"},
    {"BUG: scheduling while atomic: *", "scheduling while atomic"},
    {"BUG: scheduling in a non-blocking section: *", "scheduling in a non-blocking section"},
    {"BUG: assuming * context at *", "wrong context"},
    {"BUG: using *() in preemptible *", "use in preemptible code"},
    {"BUG: workqueue leaked *", "lock leaked by work"},
    // The RDMA stack's own words for its bugs, and those of our own modules
    {"*cm_destroy_id_wait_timeout: cm_id=* timed out. *", "time-out in cm_destroy_id", Role::kAlone,
     true},
    {"*BUG: RESTRACK detected leak of resources", "leak of RDMA resources", Role::kAlone},
    {"*GID entry ref leak for index *", "leak of a GID entry", Role::kAlone},
    {"*rxe-* pool destroyed with unfree'd elem", "leak in an rxe pool", Role::kAlone},
    {"*iwpm_exit Incorrect usage - negative refcount", "negative count in iwpm_exit", Role::kAlone},
    {"*Invalidate callback should not be called when memory is pinned", "move of a pinned dma-buf",
     Role::kAlone},
    {"rdmasim_mlx5: leak of a *", "leak in the mlx5 adapter", Role::kAlone},
    {"lab_release: a reference to the device * has leaked", "leak of an RDMA device", Role::kAlone},
    // Stalls
    {"INFO: task *:[0-9]* blocked* for more than [0-9]* seconds.", "hung task", Role::kReport,
     true},
    {"*INFO: rcu_* detected *stall*", "RCU stall", Role::kReport, true},
    {"*INFO: rcu_* self-detected stall on CPU", "RCU stall", Role::kReport, true},
    {"*watchdog: BUG: soft lockup - CPU#*", "soft lockup", Role::kReport, true},
    {"*Watchdog detected hard LOCKUP on cpu *", "hard lockup", Role::kReport, true},
    {"BUG: workqueue lockup - pool*", "workqueue lockup", Role::kAlone, true},
    {"unregister_netdevice: waiting for * to become free. Usage count = *",
     "leak of a network device", Role::kAlone, true}};

const Form* form_of(const std::string& message) {
  const auto found = std::ranges::find_if(
      kForms, [&](const Form& form) { return fnmatch(form.pattern, message.c_str(), 0) == 0; });
  return found != kForms.end() ? &*found : nullptr;
}

// Empty unless the line has a frame, and that is outside the reporters and the kernel's primitives.
std::string function_in(const std::string& line) {
  // The compiler's copies of a function have endings such as ".cold".
  static const Pattern kFrame(R"(([a-z_][a-z0-9_]*)[a-z0-9_.]*\+0x[0-9a-f]+/0x)");
  static const Pattern kReporter(
      "^_*((dump_|show_|print_|kasan_|asan_|kcsan_|kmsan_|kfence_|ubsan_|kmemleak_|lockdep_|exc_|"
      "asm_|debug_|warn_|might_|raw_|do_raw_|mutex_|rt_mutex_|rwsem_|rcu_|refcount_|list_|slab_|"
      "kmem_cache_|schedule|io_schedule|wait_for_|do_wait_for_|alloc_pages|alloc_frozen_pages|"
      "k[vr]?[mzc]alloc|v[mz]alloc|do_kmalloc|lock_(acquire|release|is_held)|mem(cpy|set|move|cmp))"
      ".*|"
      "warn|die|v?panic|report_bug|handle_bug|spin_bug|switch_to|msleep|k?v?free|object_err|bad_"
      "page|"
      "create_object|(down|up)(_read|_write)?|str(n?len|n?cmp|s?cpy)|mark_lock|valid_state|"
      "validate_(chain|slab|slab_cache|store)|register_lock_class|(alloc|free)_debug_processing|"
      "free_to_partial_list|check_(noncircular|prevs?_add|irq_usage|deadlock|object|bytes_and_"
      "report|"
      "memory_region|flush_dependency|preemption_disabled))$");
  // The kernel marks with "?" what merely lay on the stack.
  const Strings frame =
      contains(line, "+0x") && !contains(line, "? ") ? kFrame.find(line) : Strings();
  return frame.empty() || kReporter.matches(frame[1]) ? "" : frame[1];
}

}  // namespace

bool is_stall(const std::string& message) {
  const Form* form = form_of(message);
  return form != nullptr && form->is_stall;
}

bool is_fault(const std::string& message) {
  return form_of(message) != nullptr;
}

void FaultTitles::add(const std::string& line, bool begins) {
  const Form* form = begins ? form_of(line) : nullptr;
  if (form != nullptr && (form->role != Role::kSequel || open_.empty())) {
    close();
    const size_t start = line.starts_with("BUG: ") ? 5 : 0;
    open_ = form->kind != nullptr ? form->kind : line.substr(start, line.find(" in ") - start);
    lines_ = 0;
    if (form->role == Role::kAlone) close();
  }
  if (open_.empty()) return;
  const std::string function = function_in(line);
  if (!function.empty()) open_ += " in " + function;
  if (!function.empty() || ++lines_ == kLongestReport) close();
}

void FaultTitles::close() {
  if (!open_.empty() && !contains(titles_, open_) && titles_.size() < kMostTitles)
    titles_.push_back(open_);
  open_.clear();
}

Strings FaultTitles::take() {
  close();
  return std::exchange(titles_, {});
}

}  // namespace rdmalab
