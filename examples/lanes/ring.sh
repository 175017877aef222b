#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# On a ring, minhop's routes wait for each other's credits for ever. Those of nue do not. Each
# adapter sends to the next but one, and no switch discards what has waited too long.
#
#   rdmalab run --link-rate 10M --topology ring.topo -- ./ring.sh
set -eu
# shellcheck source=examples/lanes/flows.sh
. "$(dirname "$0")/flows.sh"

# measure ENGINE
measure() {
	while pkill -KILL -x opensm; do sleep 0.2; done
	: >/run/rdmalab/opensm.log
	printf '%s\n' "routing_engine $1,no_fallback" 'nue_max_num_vls 1' \
		'head_of_queue_lifetime 0x14' 'leaf_head_of_queue_lifetime 0x14' >>/run/rdmalab/opensm.conf
	opensm -B -F /run/rdmalab/opensm.conf >/dev/null
	until grep -q 'SUBNET UP' /run/rdmalab/opensm.log; do sleep 0.1; done

	for i in 0 1 2 3 4; do prepare_flow hca$i hca$(((i + 2) % 5)) 0; done
	release_flows
	sleep 2
	report "all flows of the ring, with $1" "$(rates hca0 hca1 hca2 hca3 hca4 | sed 's/ /+/g')0" Mbit/s
	stop_flows
}

measure nue
measure minhop
