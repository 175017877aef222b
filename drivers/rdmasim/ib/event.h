/* SPDX-License-Identifier: GPL-2.0 */
/* The asynchronous events of an adapter, on demand. */
#ifndef _SIMIB_EVENT_H
#define _SIMIB_EVENT_H

#include "adapter.h"

void simib_tell_qp(struct ib_qp *qp, enum ib_event_type type);
void simib_tell(struct simib_node *node, enum ib_event_type type);
int simib_raise(struct simib_node *node, enum ib_event_type type, u32 number);

#endif /* _SIMIB_EVENT_H */
