/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of lab_disturb share. */
#ifndef _LAB_TRIAL_H
#define _LAB_TRIAL_H

#include <linux/fs.h>
#include <linux/kprobes.h>

#include "../watch/lab_call.h"
#include "failure.h"
#include "lab_disturb.h"

/* trial.c: any context may call these. */
extern struct lab_trace lab_trace;
extern struct lab_survey lab_survey;
extern bool lab_is_silent;

void lab_begin(const struct lab_plan *plan);
size_t lab_pack_trace(void);
bool lab_is_on(void);
const struct lab_step *lab_event(u32 key);
const struct lab_step *lab_event_with(u32 key, const void *bytes, u32 size);
void lab_end_request(void);
void lab_read(unsigned int place, unsigned long long value, unsigned long long bound);

/* pause.c */
extern const struct file_operations lab_pause_fops;

void lab_pause(unsigned int milliseconds, bool keeps_running);
void lab_end_pause(void);

/* places.c: tools/rdmalab/modules/hooks.cc declares these in the files that it hooks. */
struct lab_frame {
	void *context;
	unsigned int depth, exit;
};

void lab_enter(struct lab_frame *frame, unsigned int entry, unsigned int exit);
void lab_at(struct lab_frame *frame, unsigned int place);
void lab_leave(struct lab_frame *frame);
const struct lab_step *lab_event_here(u32 key);

/* work.c */
void lab_probe_work(void);

/* failure.c */
void lab_probe_calls(void);

/* zones.c */
bool lab_wants_zones(unsigned int order);
struct page *lab_pages_in_zones(gfp_t flags, unsigned int order);
unsigned long lab_address_in_zones(gfp_t flags, unsigned int order);
void lab_free_zones(void);

/* packets.c */
void lab_watch_packets(bool watch);

/* At a function's entry, calls @function in its place. The probe must have a post_handler. */
static inline int lab_divert(struct pt_regs *regs, void *function)
{
	instruction_pointer_set(regs, (unsigned long)function);
	return 1;
}

static inline void lab_after_probe(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

#endif
