// SPDX-License-Identifier: GPL-2.0
/* The knobs of a device, in rdmasim/DEVICE in debugfs. */

#include <linux/debugfs.h>

#include "rdmasim.h"

static struct dentry *top;

/* A count of N fails the Nth creation from now, and that one alone. */
bool rdmasim_should_fail(struct ib_device *ibdev, enum rdmasim_object object)
{
	return atomic_dec_if_positive(&to_sim(ibdev)->fail_nth[object]) == 0;
}

static int port_down_set(void *sim, u64 port)
{
	return rdmasim_set_port_down(sim, port, true);
}
DEFINE_DEBUGFS_ATTRIBUTE(port_down_fops, NULL, port_down_set, "%llu\n");

static int port_up_set(void *sim, u64 port)
{
	return rdmasim_set_port_down(sim, port, false);
}
DEFINE_DEBUGFS_ATTRIBUTE(port_up_fops, NULL, port_up_set, "%llu\n");

void rdmasim_faults_add(struct rdmasim_dev *sim)
{
	struct dentry *dir = debugfs_create_dir(sim->ibdev.name, top);
	int i;

	sim->debugfs = dir;
	for (i = 0; i < RDMASIM_OBJECTS; i++)
		debugfs_create_atomic_t(rdmasim_fail_names[i], 0600, dir, &sim->fail_nth[i]);
	debugfs_create_u32("raw-errno", 0600, dir, &sim->raw_errno);
	debugfs_create_u32("raw-size", 0600, dir, &sim->raw_size);
	debugfs_create_file_unsafe("port-down", 0200, dir, sim, &port_down_fops);
	debugfs_create_file_unsafe("port-up", 0200, dir, sim, &port_up_fops);
	debugfs_create_atomic_t("iwarp-listeners", 0400, dir, &sim->listeners);
}

void rdmasim_faults_init(void)
{
	top = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void rdmasim_faults_exit(void)
{
	debugfs_remove_recursive(top);
}
