// SPDX-License-Identifier: GPL-2.0
/* Sets of counters, in which QPs count their requests and their errors. */

#include "hca.h"

struct sim5_counters {
	struct sim5_object object;
	__be32 words[MLX5_ST_SZ_DW(query_q_counter_out)];
};

const struct sim5_kind sim5_counter_sets = {
	"set of counters", SIM5_COUNTERS, 1, SIM5_COUNTER_SETS, sizeof(struct sim5_counters)
};

u8 sim5_query_counters(struct sim5_command *command)
{
	struct sim5_counters *set = sim5_find(command->hca, SIM5_COUNTERS,
					      MLX5_GET(query_q_counter_in, command->in,
						       counter_set_id));

	if (!set)
		return MLX5_CMD_STAT_BAD_RES_ERR;

	memcpy(command->out, set->words, sizeof(set->words));
	if (MLX5_GET(query_q_counter_in, command->in, clear))
		memset(set->words, 0, sizeof(set->words));
	return MLX5_CMD_STAT_OK;
}

/* @word is the counter's place in the answer to a query. */
void sim5_count_at(struct sim5_hca *hca, u8 number, unsigned int word)
{
	struct sim5_counters *set = sim5_find(hca, SIM5_COUNTERS, number);

	if (set)
		be32_add_cpu(&set->words[word], 1);
}
