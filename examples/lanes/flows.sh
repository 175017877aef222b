#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Functions for flows between the adapters of a guest. Source this file.

if ! command -v ib_send_bw >/dev/null; then
	echo "error: this example needs the package perftest" >&2
	exit 1
fi
link_rate=$(cat /sys/kernel/debug/rdmasim_ib/link-rate 2>/dev/null || echo 0)
if [ "$link_rate" = 0 ] || [ ! -e /sys/class/infiniband/hca4 ]; then
	echo "error: run this example with the options at the top of $0" >&2
	exit 1
fi
tcp_port=18600

# sent ADAPTER: words that its port has sent.
sent() {
	cat "/sys/class/infiniband/$1/ports/1/counters/port_xmit_data"
}

# prepare_flow FROM TO SL [QPS]: it sends as fast as it can, once release_flows has started it. Both
# ends sleep between completions, which leaves the CPUs to the fabric.
prepare_flow() {
	tcp_port=$((tcp_port + 1))
	options="-p $tcp_port -S $3 -q ${4:-1} -F -e -n 100000000 -t 16 -r 64 -Q 1"
	# shellcheck disable=SC2086
	ib_send_bw -d "$2" $options >/dev/null 2>&1 &
	until ss -ltn | grep -q ":$tcp_port "; do sleep 0.1; done
	prepared="${prepared-}$1 $options
"
}

# Returns when each has sent more than a switch can buffer, or else waits for credits.
release_flows() {
	while read -r from options; do
		[ -n "$from" ] || continue
		# shellcheck disable=SC2086
		ib_send_bw -d "$from" $options localhost >/dev/null 2>&1 &
		senders="${senders-} $from:$(sent "$from")"
	done <<-END
		$prepared
	END
	for sender in $senders; do
		until [ $(($(sent "${sender%:*}") - ${sender#*:})) -gt 12000 ]; do sleep 0.1; done
	done
	prepared='' senders=''
	sleep 1
}

stop_flows() {
	while pkill -KILL -x ib_send_bw; do sleep 0.2; done
	sleep 1
}

# rates ADAPTER...: the Mbit/s that each sends in the next three seconds, on one line.
rates() {
	for pause in 3 0; do
		for adapter; do printf '%s ' "$(sent "$adapter")"; done
		date +%s.%N
		sleep $pause
	done | awk 'NR == 1 { split($0, before) }
		NR == 2 { for (i = 1; i < NF; i++) printf "%f ", ($i - before[i]) * 32e-6 / ($NF - before[NF]); print "" }'
}

# report NAME EXPRESSION UNIT
report() {
	awk -v name="$1" -v unit="$3" "BEGIN { printf \"%-44s %8.2f %s\\n\", name \":\", $2, unit }"
}
