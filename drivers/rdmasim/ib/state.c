// SPDX-License-Identifier: GPL-2.0
/* The states of ports, and who hears of a change. */

#include "fabric.h"

/* Without the switches' own */
u32 simib_active_ports;

void simib_event(struct simib_node *node, enum ib_event_type type)
{
	lockdep_assert_held(&simib_lock);

	if (node->family && node->adapter)
		node->family->tell(node, type);
}

void simib_set_state(struct simib_port *port, enum ib_port_state state)
{
	enum ib_port_state before = simib_state(port);
	struct simib_node *node = port->node;
	bool active = state == IB_PORT_ACTIVE;

	lockdep_assert_held(&simib_lock);

	simib_put_state(port, state);
	if (state == before)
		return;

	if (active || before == IB_PORT_ACTIVE) {
		simib_active_ports += active ? 1 : -1;
		simib_event(node, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	}
	if (state == IB_PORT_DOWN)
		simib_count(port, SIMIB_LINK_DOWNED, 1);
	if (state == IB_PORT_DOWN && port->link)
		simib_link_flush(port->link);
	if (node->tables && state <= IB_PORT_INIT) {
		node->tables->info.life_state |= SIMIB_PORT_STATE_CHANGE;
		schedule_work(&node->trap);
	}
}

/* Drops the link, and brings it up to Init again unless something forbids that. */
void simib_retrain(struct simib_port *port)
{
	struct simib_port *peer = port->peer;

	simib_set_state(port, IB_PORT_DOWN);
	if (!peer)
		return;

	simib_set_state(peer, IB_PORT_DOWN);
	if (port->unplugged || port->disabled || peer->disabled || port->dead || peer->dead)
		return;

	simib_set_state(port, IB_PORT_INIT);
	simib_set_state(peer, IB_PORT_INIT);
}

/* An adapter's port that comes to life again has forgotten its subnet. */
void simib_set_dead(struct simib_port *port, bool dead)
{
	spin_lock_bh(&simib_lock);
	port->dead = dead;
	if (!dead) {
		port->info.lid = 0;
		port->info.sm_lid = 0;
	}
	simib_retrain(port);
	spin_unlock_bh(&simib_lock);
}
EXPORT_SYMBOL_GPL(simib_set_dead);
