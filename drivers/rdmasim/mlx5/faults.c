// SPDX-License-Identifier: GPL-2.0
/* The one command that a test wants to go wrong. */

#include "hca.h"

/* @text is "COMMAND", perhaps with the number of those that pass first, or NULL for none. */
int sim5_plan_fault(struct sim5_hca *hca, enum sim5_fault kind, char *text)
{
	int opcode = text ? sim5_command_called(strsep(&text, " ")) : 0;
	unsigned int spared = 0;

	if (opcode < 0 || (text && kstrtouint(text, 10, &spared)))
		return -EINVAL;

	hca->fault.kind = opcode ? kind : SIM5_NO_FAULT;
	hca->fault.opcode = opcode;
	hca->fault.spared = spared;
	return 0;
}

enum sim5_fault sim5_fault_of(struct sim5_hca *hca, u16 opcode)
{
	enum sim5_fault kind = hca->fault.kind;

	if (opcode && cmpxchg(&hca->doomed, opcode, 0) == opcode)
		return SIM5_FAILS;
	if (!kind || hca->fault.opcode != opcode || hca->fault.spared--)
		return SIM5_NO_FAULT;

	hca->fault.kind = SIM5_NO_FAULT;
	pr_info("rdmasim_mlx5: %s %s on %s, as planned\n", sim5_command_name(opcode),
		kind == SIM5_FAILS ? "fails" : "times out", hca->name);
	return kind;
}
