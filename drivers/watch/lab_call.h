/* SPDX-License-Identifier: GPL-2.0 */
/* What a kprobe at the entry of a function can see of the call. */
#ifndef _LAB_CALL_H
#define _LAB_CALL_H

#include <linux/ptrace.h>

/* One of the first five. */
static inline unsigned long *lab_argument(struct pt_regs *regs, unsigned int n)
{
#ifdef CONFIG_X86
	unsigned long *all[] = { &regs->di, &regs->si, &regs->dx, &regs->cx, &regs->r8 };

	return all[n];
#else
	return (unsigned long *)&regs->regs[n];
#endif
}

static inline unsigned long lab_caller(struct pt_regs *regs)
{
#ifdef CONFIG_X86
	return *(unsigned long *)regs->sp;
#else
	return procedure_link_pointer(regs);
#endif
}

#endif
