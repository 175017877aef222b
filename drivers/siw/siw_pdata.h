/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SIW_PDATA_H
#define _SIW_PDATA_H

#include <rdma/iw_cm.h>

#include "siw.h"
#include "siw_cm.h"

/*
 * Points @event at the application's part of the private data that came in.
 *
 * The MPA v2 control words in front of it are there only if the peer's frame
 * says so: a v1 peer answers a v2 request without them. MPA allows 512 bytes
 * and the event counts in a u8, so the excess is dropped.
 */
static inline void siw_event_set_pdata(struct iw_cm_event *event,
				       const struct siw_cep *cep)
{
	const struct mpa_rr_params *params = &cep->mpa.hdr.params;
	size_t len = be16_to_cpu(params->pd_len);
	size_t skip = 0;

	if (cep->enhanced_rdma_conn_est && (params->bits & MPA_RR_FLAG_ENHANCED))
		skip = sizeof(struct mpa_v2_data);

	/* The peer may have closed, or overrun the limit, in mid-frame. */
	if (len <= skip || cep->mpa.bytes_rcvd != sizeof(struct mpa_rr) + len)
		return;

	event->private_data = cep->mpa.pdata + skip;
	event->private_data_len = min_t(size_t, len - skip, U8_MAX);
}

#endif /* _SIW_PDATA_H */
