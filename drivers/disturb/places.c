// SPDX-License-Identifier: GPL-2.0
/* The hooks in a change's files, and at which of their places each task and softirq is. */

#include <linux/module.h>
#include <linux/sched.h>

#include "trial.h"

/* What does not fit makes its calls unseen. */
#define LAB_MOST_CONTEXTS	128
#define LAB_DEEPEST		16

/* Not on its stack, since a thread may end without returning. */
struct lab_context {
	unsigned long owner;
	pid_t pid;	/* a later task may get the address of such a thread */
	unsigned int depth;
	u32 places[LAB_DEEPEST];
};

static struct lab_context lab_contexts[LAB_MOST_CONTEXTS];
static atomic_t lab_contexts_end;

/* A kprobe's trap looks like a hard interrupt, so those count as what they interrupt. */
static unsigned long lab_owner(void)
{
	return (unsigned long)current + (in_serving_softirq() ? 1 : 0);
}

static struct lab_context *lab_own_context(void)
{
	struct lab_context *context, *end = lab_contexts + atomic_read(&lab_contexts_end);
	unsigned long owner = lab_owner();

	for (context = lab_contexts; context < end; context++) {
		if (READ_ONCE(context->owner) == owner && context->pid == current->pid)
			return context;
	}
	return NULL;
}

static struct lab_context *lab_new_context(void)
{
	int i, end = atomic_read(&lab_contexts_end);

	for (i = 0; i < LAB_MOST_CONTEXTS; i++) {
		if (READ_ONCE(lab_contexts[i].owner) || cmpxchg(&lab_contexts[i].owner, 0, lab_owner()))
			continue;
		lab_contexts[i].pid = current->pid;
		while (end <= i && !atomic_try_cmpxchg(&lab_contexts_end, &end, i + 1))
			cpu_relax();
		return &lab_contexts[i];
	}
	return NULL;
}

/**
 * lab_at() - comes before a statement with a call
 * @frame: of its function
 * @place: the number of that function and call
 */
void lab_at(struct lab_frame *frame, unsigned int place)
{
	const struct lab_step *step = lab_event(LAB_KEY_PLACE | place);
	struct lab_context *context = frame->context;

	if (context)
		context->places[frame->depth] = place;
	if (in_serving_softirq() || !current->mm)
		lab_event(LAB_KEY_BACKGROUND | place);
	if (step && step->action == LAB_SILENCE)
		WRITE_ONCE(lab_is_silent, true);
	else if (step)
		lab_pause(step->length, false);
}
EXPORT_SYMBOL(lab_at);

/**
 * lab_enter() - begins a function
 * @frame: on its stack
 * @entry: the place where it is now
 * @exit: that of its return
 */
void lab_enter(struct lab_frame *frame, unsigned int entry, unsigned int exit)
{
	struct lab_context *context = lab_is_on() ? lab_own_context() ?: lab_new_context() : NULL;

	*frame = (struct lab_frame){ .exit = exit };
	if (context && context->depth < LAB_DEEPEST) {
		frame->context = context;
		frame->depth = context->depth++;
	}
	lab_at(frame, entry);
}
EXPORT_SYMBOL(lab_enter);

/**
 * lab_leave() - ends a function, however it returns
 * @frame: as for lab_enter()
 */
void lab_leave(struct lab_frame *frame)
{
	struct lab_context *context = frame->context;

	lab_at(frame, frame->exit);
	if (!context)
		return;
	context->depth = frame->depth;
	if (frame->depth)
		return;
	/* Its next owner sees that depth. */
	smp_store_release(&context->owner, 0);
}
EXPORT_SYMBOL(lab_leave);

/* A call counts for each place that it is under, so that other hooks do not change its number. */
bool lab_call_fails(void)
{
	struct lab_context *context = lab_is_on() ? lab_own_context() : NULL;
	bool fails = false;
	unsigned int i;

	if (!context || !context->depth)
		return false;
	lab_event(LAB_KEY_OWN_CALL | context->places[context->depth - 1]);
	for (i = 0; i < context->depth; i++) {
		if (lab_event(LAB_KEY_CALL | context->places[i]))
			fails = true;
	}
	return fails;
}
EXPORT_SYMBOL_GPL(lab_call_fails);

/* An event of the innermost place, if there is one */
const struct lab_step *lab_event_here(u32 key)
{
	struct lab_context *context = lab_is_on() ? lab_own_context() : NULL;

	if (!context || !context->depth)
		return NULL;
	return lab_event(key | context->places[context->depth - 1]);
}
