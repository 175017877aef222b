#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A flow to an idle port is held up by congestion on its own lane, and not on another. It shares
# the cable between the switches with a flow to the narrow port of hca3, whose packets fill their
# lane's buffer in the second switch.
#
#   rdmalab run --link-rate 40M --topology tree.topo --opensm-config opensm.conf -- ./victim.sh
set -eu
# shellcheck source=examples/lanes/flows.sh
. "$(dirname "$0")/flows.sh"

# measure SL: of the flow to the idle port
measure() {
	prepare_flow hca0 hca3 2
	prepare_flow hca2 hca4 "$1"
	release_flows
	rate=$(rates hca2)
	stop_flows
}

measure 2
held_up=$rate
report 'flow to an idle port, on the congested lane' "$held_up" Mbit/s
measure 4
report 'flow to an idle port, on another lane' "$rate" Mbit/s
report 'another lane over the congested one' "$rate / $held_up" times
