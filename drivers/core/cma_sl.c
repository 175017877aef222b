// SPDX-License-Identifier: GPL-2.0
/* The service level of an RDMA CM connection. */

#include <linux/export.h>

#include "cma_sl.h"

static bool cma_route_is_open(const struct rdma_id_private *id_priv)
{
	lockdep_assert_held(&id_priv->lock);

	switch (id_priv->state) {
	case RDMA_CM_ROUTE_QUERY:
	case RDMA_CM_ROUTE_RESOLVED:
	case RDMA_CM_CONNECT:
	case RDMA_CM_DISCONNECT:
	case RDMA_CM_DEVICE_REMOVAL:
	case RDMA_CM_DESTROYING:
		return false;
	default:
		return true;
	}
}

/**
 * rdma_set_service_level() - Choose the service level of a connection
 * @id: the active side's identifier, before rdma_resolve_route()
 * @sl: the service level, from 0 to 15
 *
 * On InfiniBand the path query asks for @sl, and the route fails if the SA has
 * no such path. On RoCE @sl replaces the one derived from the type of service.
 * The passive side follows the active side. The call has no effect on iWARP or
 * on a listener.
 *
 * Context: Any context.
 * Return: 0, or -EINVAL if @sl is out of range or the route is resolved or
 * being resolved. Nothing changes on failure.
 */
int rdma_set_service_level(struct rdma_cm_id *id, u8 sl)
{
	struct rdma_id_private *id_priv =
		container_of(id, struct rdma_id_private, id);
	unsigned long flags;
	int ret = -EINVAL;

	if (sl > RDMA_CM_SL_MAX)
		return -EINVAL;

	spin_lock_irqsave(&id_priv->lock, flags);
	if (cma_route_is_open(id_priv)) {
		WRITE_ONCE(id_priv->sl, sl);
		WRITE_ONCE(id_priv->sl_set, true);
		ret = 0;
	}
	spin_unlock_irqrestore(&id_priv->lock, flags);

	return ret;
}
EXPORT_SYMBOL(rdma_set_service_level);
