// SPDX-License-Identifier: GPL-2.0
/* The names of all commands that the kernel knows, whether or not the model has them. */

#include "hca.h"

static const struct {
	u16 opcode;
	const char *name;
} sim5_names[] = {
/* Kbuild writes it only for the module, and not for the probe or the tests. */
#ifndef SIM5_NAMELESS
#include "opcodes.h"
#endif
};

const char *sim5_command_name(u16 opcode)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(sim5_names); i++) {
		if (sim5_names[i].opcode == opcode)
			return sim5_names[i].name;
	}
	return "a nameless command";
}

/* Its opcode */
int sim5_command_called(const char *name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(sim5_names); i++) {
		if (!strcmp(sim5_names[i].name, name))
			return sim5_names[i].opcode;
	}
	return -EINVAL;
}
