#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Why storage wants a service level of its own. Run it as
#
#   rdmalab run --guests 2 -- examples/storage-isolation.sh [WRITES]
#
# The first guest writes 4 KiB at a time to the second's NVMe disk, while
# ib_write_bw fills the link between them. The link carries 10 Mbit/s, and its
# queue lets priority 3 go first. Neither program knows of service levels.
set -eu
# shellcheck source=examples/nvme.sh
. "$(dirname "$0")/nvme.sh"
writes=${1:-200} host=192.0.2.129 target=192.0.2.130

if ! command -v ib_write_bw >/dev/null || ! command -v ioping >/dev/null; then
	echo "error: this example needs the packages perftest and ioping" >&2
	exit 1
fi

bulk() {
	ib_write_bw -d "$RDMALAB_DEV" -R -F -q 2 -t 4 --run_infinitely "$@" >/dev/null 2>&1
}

if [ "$RDMALAB_RANK" = 1 ]; then
	add_vlan $target
	serve_disk $target
	# On a busy host the flow can run out of retries, and the other side then starts it again.
	while sleep 0.1; do bulk || :; done &
	exit
fi

# measure LABEL MAP
measure() {
	map_service_levels "$2"
	attach_disk $target $host
	tc qdisc add dev lab0 root handle 1: tbf rate 10mbit burst 8k limit 1m
	tc qdisc add dev lab0 parent 1:1 prio bands 2 priomap 1 1 1 0 1 1 1 1 1 1 1 1 1 1 1 1
	until tc -s qdisc show dev lab0 | grep -q 'backlog [0-9K]*b [1-9][0-9]'; do sleep 0.1; done
	# The sixth column is a request's time in nanoseconds.
	ioping -D -WWW -s 4k -i 10ms -c "$writes" -q -p 1 /dev/nvme0n1 | awk '$1 == 1 { print $6 / 1e6 }' | sort -n |
		awk -v label="$1" '{ ms[NR] = $1 } END {
			printf "%-14s %9.1f %9.1f\n", label, ms[int((NR + 1) / 2)], ms[int(NR * 0.99 + 0.99)] }'
	tc qdisc del dev lab0 root
	detach_disk
}

add_vlan $host
until bulk $target; do sleep 0.5; done &
printf '%-14s %9s %9s\n' 'write latency' 'median/ms' '99th/ms'
measure 'shared SL' ''
measure 'own SL' 4420=3
