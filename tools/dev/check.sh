#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# check.sh [PART]...: runs those of tests/parts, or all, and adds up their closing lines.
set -u -o pipefail

passed=0 failed=0 skipped=0
log=$(mktemp)
trap 'rm -f "$log"' EXIT

suite() {
	local status=0 p f s
	echo "== $*"
	"$@" | tee "$log" || status=$?
	read -r p _ f _ s _ < <(grep -E '^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$' "$log" | tail -n 1)
	# A suite that could not run is a failure.
	((status == 0 || ${f:-0} > 0)) || f=1
	((passed += ${p:-0}, failed += ${f:-0}, skipped += ${s:-0}))
}

rows=$(sed '/^#/d' tests/parts)
mapfile -t all < <(cut -d' ' -f1 <<<"$rows" | uniq)
named=$(awk '$2 == "nested" { sub(/:.*/, "", $3) } $3 ~ /^Slow/ { print $3 }' <<<"$rows" | paste -sd:)

part() {
	local start=$SECONDS how rest options
	if [[ $1 == newest ]] && ! build/rdmalab kernels --available | grep '^7\.3[.~-].* trixie-backports ' >/dev/null; then
		echo 'skipped: the mirror has no Linux 7.3 in trixie-backports now'
		skipped=$((skipped + 1))
		return
	fi
	while read -r -u 3 _ how rest; do
		read -ra options <<<"$rest"
		case $how in
		test) suite build/rdmalab test "${options[@]}" ;;
		host) suite tools/dev/host-tests.sh "${rest/#rest/Slow*-$named}" ;;
		nested) suite tools/dev/nested.sh "$rest" ;;
		alone) suite build/host-tests --gtest_filter="$rest" ;;
		esac
	done 3< <(grep "^$1 " <<<"$rows")
	echo "== $1 took $((SECONDS - start)) s"
}

(($# > 0)) || set -- "${all[@]}"
for name; do
	[[ " ${all[*]} " == *" $name "* ]] && continue
	echo "error: the tests have no part \"$name\"; choose from ${all[*]}" >&2
	exit 2
done
for name; do part "$name"; done

echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0 && passed > 0))
