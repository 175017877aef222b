/* SPDX-License-Identifier: GPL-2.0 */
/* The files of lab_disturb in debugfs, which the tool and the guests' programs use. */
#ifndef _LAB_DISTURB_H
#define _LAB_DISTURB_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define LAB_DISTURB_FOLDER	"/sys/kernel/debug/lab_disturb/"

#define LAB_MOST_STEPS		4
#define LAB_MOST_FOCUSED	128
#define LAB_MOST_KEYS		8191
#define LAB_MOST_SAMPLES	512
#define LAB_SAMPLE_BYTES	320
#define LAB_MOST_READS		512

/* A key names events that are counted together: one of these, and a number below them. */
#define LAB_KEY_NUMBER		0x0fffffffU
#define LAB_KEY_PLACE		0x10000000U	/* it is reached */
#define LAB_KEY_CALL		0x20000000U	/* a call that can fail is made under a place */
#define LAB_KEY_OWN_CALL	0x30000000U	/* the same, with no other place between them */
#define LAB_KEY_PACKET		0x40000000U
#define LAB_KEY_REQUEST		0x50000000U
#define LAB_KEY_BACKGROUND	0x60000000U	/* a place is reached, and not by a program */
#define LAB_KEY_WORK		0x70000000U	/* work is queued under a place */

/* The number of a packet is its opcode, or else one of these. */
#define LAB_PACKET_TCP		0x100U
#define LAB_PACKET_MAD(class, attribute)	(0x1000000U | (class) << 16 | (attribute))

/* That of a request is one of these, and its command. */
#define LAB_REQUEST_COMMAND	0xffffU
#define LAB_REQUEST_VERB	0x10000U
#define LAB_REQUEST_METHOD	0x20000U	/* with an object, and in the low byte a method */
#define LAB_REQUEST_UCMA	0x30000U
#define LAB_REQUEST_UMAD	0x40000U	/* with the number of an ioctl, or 0 for a write */
#define LAB_REQUEST_NETLINK	0x50000U
#define LAB_REQUEST_RDS		0x60000U
#define LAB_REQUEST_SYSFS	0x70000U

enum lab_action {
	LAB_NOTHING,
	LAB_FAIL,
	LAB_PAUSE,	/* for @length idle milliseconds, or until the file "pause" is written */
	LAB_SILENCE,	/* no packet arrives from then on */
	LAB_DROP,
	LAB_REPEAT,
	LAB_DELAY,	/* until after the next one */
	LAB_CUT,	/* to @length bytes */
	LAB_ALTER,	/* @length @bytes at @offset */
	LAB_RESET,
};

/* What is done at the @nth event of a key. */
struct lab_step {
	__u32 key, nth;
	__u32 action, offset, length;
	__u8 bytes[8];
};

enum lab_mode { LAB_OFF, LAB_TRIAL, LAB_SURVEY };

/* The file "plan". A write to it ends a trial, and unless its mode is LAB_OFF begins the next. */
struct lab_plan {
	__u32 mode;
	struct lab_step steps[LAB_MOST_STEPS];
	/* Places, to which a survey wants to know the way, and how close each is to the change */
	struct lab_focus {
		__u32 key, closeness;
	} focus[LAB_MOST_FOCUSED];
};

/* The file "trace", which ends after the last key that the trial has used */
struct lab_trace {
	__u32 met[LAB_MOST_STEPS];
	struct lab_tally {
		__u32 key, count;
	} tallies[LAB_MOST_KEYS];
};

/* The first bytes of a packet or a request */
struct lab_sample {
	__u32 key, nth, size;
	__u32 closeness;	/* the greatest of a focus that it has led to */
	__u8 bytes[LAB_SAMPLE_BYTES];
};

/* A number that the code has converted from the byte order of a wire, or compared with @bound */
struct lab_read {
	__u64 value, bound;
	__u32 place, samples_before;
};

/* The file "survey" */
struct lab_survey {
	__u32 sample_count, read_count;
	struct lab_sample samples[LAB_MOST_SAMPLES];
	struct lab_read reads[LAB_MOST_READS];
};

/* For "plan": a program tells of a request that it is about to make, and gets its step. */
struct lab_request {
	struct lab_sample sample;
	struct lab_step step;
};

#define LAB_TELL_REQUEST	_IOWR('L', 1, struct lab_request)
#define LAB_END_REQUEST		_IO('L', 2)

#endif
