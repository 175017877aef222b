/* SPDX-License-Identifier: GPL-2.0 */
/* How large a fabric can be. The rdmalab command shares this. */
#ifndef _SIMIB_LIMITS_H
#define _SIMIB_LIMITS_H

#define SIMIB_MAX_ADAPTERS	256
#define SIMIB_MAX_SWITCHES	128
#define SIMIB_MAX_PORTS		254

#endif /* _SIMIB_LIMITS_H */
