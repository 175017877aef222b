/* SPDX-License-Identifier: GPL-2.0 */
/* The description of a simulated device. The rdmalab command shares this parser. */
#ifndef _RDMASIM_SPEC_H
#define _RDMASIM_SPEC_H

#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#endif

#define RDMASIM_MAX_DEVICES	32
#define RDMASIM_MAX_PORTS	512
#define RDMASIM_MAX_NAME	15

/* From RDMASIM_IWARP on, a port has a connection manager. */
enum rdmasim_kind {
	RDMASIM_SWITCHDEV,
	RDMASIM_ETH,
	RDMASIM_IWARP,
	RDMASIM_ROCE,
	RDMASIM_IB,
	RDMASIM_KINDS,
};

/* What can be made to fail. */
enum rdmasim_object {
	RDMASIM_QP,
	RDMASIM_CQ,
	RDMASIM_PD,
	RDMASIM_OBJECTS,
};

struct rdmasim_spec {
	char name[RDMASIM_MAX_NAME + 1];	/* empty for the next free one */
	unsigned int ports;
	unsigned char kind[RDMASIM_MAX_PORTS];	/* port 1 first */
	bool no_kverbs;
	unsigned int fail_nth[RDMASIM_OBJECTS];
};

extern const char * const rdmasim_fail_names[RDMASIM_OBJECTS];

/* Reads text such as "switchdev:7,roce". Returns NULL, or what is wrong. */
const char *rdmasim_parse_spec(const char *text, struct rdmasim_spec *spec);

#endif /* _RDMASIM_SPEC_H */
