/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KUNIT_SIM_DEVICE_H
#define _KUNIT_SIM_DEVICE_H

#include <kunit/resource.h>
#include <kunit/test.h>

#include "rdmasim.h"

static inline void sim_device_release(void *sim)
{
	rdmasim_destroy(sim);
}

/* A device that is removed when the case ends. */
static inline struct rdmasim_dev *sim_device(struct kunit *test, const char *spec)
{
	struct rdmasim_dev *sim = rdmasim_create(spec);

	KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, sim, "spec %s", spec);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, sim_device_release, sim), 0);
	return sim;
}

static inline void sim_device_remove(struct kunit *test, struct rdmasim_dev *sim)
{
	kunit_release_action(test, sim_device_release, sim);
}

#endif /* _KUNIT_SIM_DEVICE_H */
