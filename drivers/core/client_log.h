/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IB_CLIENT_LOG_H
#define _IB_CLIENT_LOG_H

struct ib_client;
struct ib_device;

/* What came of offering a device to a client. */
enum ib_client_outcome {
	IB_CLIENT_ATTACHED,
	IB_CLIENT_SKIPPED,
	IB_CLIENT_NO_KVERBS,
	IB_CLIENT_FAILED,
};

void ib_client_log_init(void);
void ib_client_log_exit(void);
void ib_client_log(struct ib_device *device, struct ib_client *client,
		   enum ib_client_outcome outcome, int error);
void ib_client_log_forget(struct ib_device *device, struct ib_client *client);

#endif /* _IB_CLIENT_LOG_H */
