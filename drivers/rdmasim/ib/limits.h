/* SPDX-License-Identifier: GPL-2.0 */
/* How large and how fast a fabric can be. The rdmalab command shares this. */
#ifndef _SIMIB_LIMITS_H
#define _SIMIB_LIMITS_H

#define SIMIB_MAX_LIVE		256
#define SIMIB_MAX_ADAPTERS	16384
#define SIMIB_MAX_SWITCHES	2048
#define SIMIB_MAX_PORTS		254

/* In each of a port's two tables */
#define SIMIB_ARBITER_ENTRIES	8

/* Bits a second */
#define SIMIB_MIN_RATE		100000ULL
#define SIMIB_MAX_RATE		1000000000000ULL

#endif /* _SIMIB_LIMITS_H */
