/* SPDX-License-Identifier: GPL-2.0 */
/* What the tool must know of the model too. */
#ifndef _SIM5_LIMITS_H
#define _SIM5_LIMITS_H

#define SIM5_INFINIBAND_ADAPTERS	2
#define SIM5_ADAPTERS			4

/* The BARs lie in a row, in RAM that "memmap=" keeps from the kernel. */
#define SIM5_FIRST_BAR			0x800000
#define SIM5_BAR_SIZE			0x200000

#endif /* _SIM5_LIMITS_H */
