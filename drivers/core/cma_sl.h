/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a requested service level does to route resolution.
 *
 * rdma_set_service_level() refuses once resolution has begun, so from then on
 * the request can be read without a lock.
 */
#ifndef _CMA_SL_H
#define _CMA_SL_H

#include <rdma/ib_cm.h>
#include <rdma/ib_sa.h>
#include <rdma/rdma_cm.h>
#include <uapi/rdma/rdma_cm_sl.h>

#include "cma_priv.h"

/* For a query that stands in for a program's path, which brings no timeout. */
#define CMA_SL_QUERY_TIMEOUT_MS	2000

/* Puts the requested SL in @rec, and returns the query mask bit for it. */
static inline ib_sa_comp_mask cma_sl_apply(const struct rdma_id_private *id_priv,
					   struct sa_path_rec *rec)
{
	if (!id_priv->sl_set)
		return 0;

	rec->sl = id_priv->sl;
	return IB_SA_PATH_REC_SL;
}

/* Whether using @rec would put the connection on an SL it did not ask for. */
static inline bool cma_sl_conflicts(struct rdma_cm_id *id,
				    const struct sa_path_rec *rec)
{
	const struct rdma_id_private *id_priv =
		container_of(id, struct rdma_id_private, id);

	return READ_ONCE(id_priv->sl_set) && rec->sl != READ_ONCE(id_priv->sl) &&
	       !rdma_protocol_iwarp(id->device, id->port_num);
}

#endif /* _CMA_SL_H */
