/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LAST_LOG_H
#define _LAST_LOG_H

#define LAST_LOG_SIZE	(1 << 20)

#endif
