#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Two flows into one port share it by the weights of their lanes.
#
#   rdmalab run --link-rate 40M --topology tree.topo --opensm-config opensm.conf -- ./weights.sh
set -eu
# shellcheck source=examples/lanes/flows.sh
. "$(dirname "$0")/flows.sh"

# measure LABEL SL SL
measure() {
	prepare_flow hca0 hca1 "$2"
	prepare_flow hca2 hca1 "$3"
	release_flows
	# shellcheck disable=SC2046
	set -- "$1" $(rates hca0 hca2)
	stop_flows
	report "first flow, $1" "$2" Mbit/s
	report "second flow, $1" "$3" Mbit/s
	report "first over second, $1" "$2 / $3" times
}

measure 'lanes weighted 3 to 1' 1 2
measure 'one lane' 1 1
