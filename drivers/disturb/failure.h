/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LAB_FAILURE_H
#define _LAB_FAILURE_H

#include <linux/types.h>

/**
 * lab_call_fails() - counts a call that can fail, in the task that makes it
 *
 * Return: whether a trial wants this one to.
 */
bool lab_call_fails(void);

#endif
