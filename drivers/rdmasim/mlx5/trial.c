// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a command one more call that a trial can fail. Only the task that sends
 * a command knows whether that is the chosen one, so a probe asks there.
 */

#include <linux/kprobes.h>
#include <linux/module.h>

#include "../../disturb/failure.h"
#include "hca.h"

static bool (*sim5_call_fails)(void);

static int sim5_before_command(struct kprobe *probe, struct pt_regs *regs)
{
	const struct mlx5_core_dev *driver = (void *)regs_get_kernel_argument(regs, 0);
	const void *in = (void *)regs_get_kernel_argument(regs, 1);
	struct sim5_hca *hca = sim5_hca_of(driver->pdev);

	if (hca && !sim5_gives_back(in) && sim5_call_fails())
		WRITE_ONCE(hca->doomed, MLX5_GET(nop_in, in, opcode));
	return 0;
}

static struct kprobe sim5_probe = {
	.symbol_name = "mlx5_core:cmd_exec",
	.pre_handler = sim5_before_command,
};

/* lab_disturb is there first or not at all. It never goes, so its reference is not given back. */
int sim5_join_trials(void)
{
	sim5_call_fails = symbol_get(lab_call_fails);
	return sim5_call_fails ? register_kprobe(&sim5_probe) : 0;
}

void sim5_leave_trials(void)
{
	if (sim5_call_fails)
		unregister_kprobe(&sim5_probe);
}
