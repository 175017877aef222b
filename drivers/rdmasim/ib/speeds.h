/* SPDX-License-Identifier: GPL-2.0 */
/* The speeds of a cable. The rdmalab command shares this. */
#ifndef _SIMIB_SPEEDS_H
#define _SIMIB_SPEEDS_H

/* In the order of the bits of enum ib_port_speed, which is also that of their rates. */
static const struct {
	const char *name;
	unsigned int mbps;	/* the data that one lane carries */
} simib_speeds[] = {
	{ "SDR", 2000 },
	{ "DDR", 4000 },
	{ "QDR", 8000 },
	{ "FDR10", 10000 },
	{ "FDR", 13636 },
	{ "EDR", 25000 },
	{ "HDR", 50000 },
	{ "NDR", 100000 },
	{ "XDR", 200000 },
};

#endif /* _SIMIB_SPEEDS_H */
