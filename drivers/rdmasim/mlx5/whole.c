// SPDX-License-Identifier: GPL-2.0
/*
 * Most of the time for a file goes into the driver's headers, so all are
 * compiled as one. They are in order, from the bottom up.
 */

#include "names.c"
#include "memory.c"
#include "object.c"
#include "eq.c"
#include "cq.c"
#include "memic.c"
#include "key.c"
#include "umr.c"
#include "srq.c"
#include "counters.c"
#include "wire.c"
#include "port.c"
#include "ethernet.c"
#include "qp.c"
#include "outlet.c"
#include "multicast.c"
#include "work.c"
#include "requester.c"
#include "responder.c"
#include "receive.c"
#include "caps.c"
#include "function.c"
#include "dump.c"
#include "registers.c"
#include "faults.c"
#include "commands.c"

/* KUnit tests what is above. */
#ifndef SIM5_DECISIONS_ONLY
#include "pci.c"
#include "trial.c"
#include "queue.c"
#include "engine.c"
#include "control.c"
#endif
