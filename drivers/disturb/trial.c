// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the events of a trial, and says at which of them its plan has a step. Nothing here
 * takes a lock, which would order the very tasks whose races are sought.
 */

#include <linux/module.h>

#include "trial.h"

/* Of each key */
#define LAB_KEPT_SAMPLES	24
#define LAB_KEPT_READS		12
#define LAB_KEPT_ALIKE		2
#define LAB_SEEN_READS		256

struct lab_trace lab_trace;
struct lab_survey lab_survey;
bool lab_is_silent;

static struct lab_plan lab_plan;
static u32 lab_mode;
static struct lab_sample *lab_last_packet, *lab_last_request;
static struct task_struct *lab_requester;
static bool lab_request_has_packet;

void lab_begin(const struct lab_plan *plan)
{
	WRITE_ONCE(lab_mode, LAB_OFF);
	WRITE_ONCE(lab_is_silent, false);
	if (plan->mode == LAB_OFF)
		return;

	lab_free_zones();
	lab_plan = *plan;
	memset(&lab_trace, 0, sizeof(lab_trace));
	if (plan->mode == LAB_SURVEY)
		memset(&lab_survey, 0, sizeof(lab_survey));
	lab_last_packet = NULL;
	lab_last_request = NULL;
	/* Whoever sees the mode sees the plan. */
	smp_store_release(&lab_mode, plan->mode);
}

/* For a trial that has ended. Returns the size of what it has counted. */
size_t lab_pack_trace(void)
{
	struct lab_tally *from, *to = lab_trace.tallies;

	for (from = to; from < lab_trace.tallies + LAB_MOST_KEYS; from++) {
		if (!from->key)
			continue;
		swap(*to, *from);
		to++;
	}
	return (char *)to - (char *)&lab_trace;
}

bool lab_is_on(void)
{
	/* Pairs with lab_begin(). */
	return smp_load_acquire(&lab_mode) != LAB_OFF;
}

static u32 lab_increase(u32 *count)
{
	return atomic_inc_return((atomic_t *)count);
}

/* Zero if there is no room for another key. */
static u32 lab_count(u32 key)
{
	unsigned int i;

	for (i = 0; i < LAB_MOST_KEYS / 64; i++) {
		struct lab_tally *tally = &lab_trace.tallies[(key + i) % LAB_MOST_KEYS];
		u32 owner = READ_ONCE(tally->key) ?: cmpxchg(&tally->key, 0, key);

		if (!owner || owner == key)
			return lab_increase(&tally->count);
	}
	return 0;
}

static const struct lab_step *lab_step_at(u32 key, u32 nth)
{
	unsigned int i;

	for (i = 0; i < LAB_MOST_STEPS; i++) {
		if (lab_plan.steps[i].key == key && lab_plan.steps[i].nth == nth) {
			lab_trace.met[i] = 1;
			return &lab_plan.steps[i];
		}
	}
	return NULL;
}

static void lab_note_focus(u32 key)
{
	struct lab_sample *packet = READ_ONCE(lab_last_packet);
	struct lab_sample *request = READ_ONCE(lab_last_request);
	bool is_requester = READ_ONCE(lab_requester) == current && !in_serving_softirq();
	const struct lab_focus *focus;

	/* A program that makes a request does not handle the packets from before that. */
	if (is_requester && !READ_ONCE(lab_request_has_packet))
		packet = NULL;
	for (focus = lab_plan.focus; focus < lab_plan.focus + LAB_MOST_FOCUSED && focus->key; focus++) {
		if (focus->key != key)
			continue;
		if (packet)
			packet->closeness = max(packet->closeness, focus->closeness);
		if (request && READ_ONCE(lab_requester) == current)
			request->closeness = max(request->closeness, focus->closeness);
	}
}

const struct lab_step *lab_event(u32 key)
{
	if (!lab_is_on())
		return NULL;
	if (lab_mode == LAB_SURVEY)
		lab_note_focus(key);
	return lab_step_at(key, lab_count(key));
}

static struct lab_sample *lab_keep_sample(u32 key, u32 nth, const void *bytes, u32 size)
{
	struct lab_sample *sample;
	u32 index;

	if (nth > LAB_KEPT_SAMPLES)
		return NULL;
	index = lab_increase(&lab_survey.sample_count) - 1;
	if (index >= LAB_MOST_SAMPLES)
		return NULL;

	sample = &lab_survey.samples[index];
	sample->key = key;
	sample->nth = nth;
	sample->size = size;
	memcpy(sample->bytes, bytes, min_t(u32, size, LAB_SAMPLE_BYTES));
	return sample;
}

/* For a packet or a request. Of its @size, @bytes need have no more than a sample takes. */
const struct lab_step *lab_event_with(u32 key, const void *bytes, u32 size)
{
	bool is_packet = (key & ~LAB_KEY_NUMBER) == LAB_KEY_PACKET;
	struct lab_sample **last = is_packet ? &lab_last_packet : &lab_last_request;
	u32 nth;

	if (!lab_is_on())
		return NULL;
	nth = lab_count(key);
	if (!is_packet)
		WRITE_ONCE(lab_requester, current);
	WRITE_ONCE(lab_request_has_packet, is_packet);
	if (lab_mode == LAB_SURVEY)
		WRITE_ONCE(*last, lab_keep_sample(key, nth, bytes, size));
	return lab_step_at(key, nth);
}

void lab_end_request(void)
{
	WRITE_ONCE(lab_requester, NULL);
}

/* Another number stands for another kind of packet or request. */
static bool lab_is_worth_keeping(u32 place, u64 value)
{
	unsigned int i, kept = 0, alike = 0;

	if (lab_count(LAB_KEY_PLACE | place) > LAB_SEEN_READS)
		return false;
	for (i = 0; i < min_t(u32, READ_ONCE(lab_survey.read_count), LAB_MOST_READS); i++) {
		kept += lab_survey.reads[i].place == place;
		alike += lab_survey.reads[i].place == place && lab_survey.reads[i].value == value;
	}
	return kept < LAB_KEPT_READS && alike < LAB_KEPT_ALIKE;
}

/**
 * lab_read() - tells a survey of a number that may have come from a peer or a program
 * @place: where it was converted or compared
 * @value: in the host's byte order
 * @bound: what it was compared with, or else @value again
 */
void lab_read(unsigned int place, unsigned long long value, unsigned long long bound)
{
	u32 index;

	if (READ_ONCE(lab_mode) != LAB_SURVEY || !lab_is_worth_keeping(place, value))
		return;
	index = lab_increase(&lab_survey.read_count) - 1;
	if (index < LAB_MOST_READS)
		lab_survey.reads[index] =
			(struct lab_read){ value, bound, place, lab_survey.sample_count };
}
EXPORT_SYMBOL(lab_read);
