#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# host-tests.sh FILTER: runs the tool's tests, a process for each, on all cores.
# Prints a line for a test that passes, and all that any other one said.
set -u -o pipefail

run_one() {
	local output
	if output=$(build/host-tests --gtest_filter="$1" 2>&1); then
		grep -E '^\[ +OK \]' <<<"$output" || printf '%s\nskipped: %s\n' "$output" "$1"
	else
		printf '%s\nfailed: %s\n' "$output" "$1"
	fi
}
export -f run_one

log=$(mktemp)
trap 'rm -f "$log"' EXIT
RDMALAB_GUESTS=$(nproc)
export RDMALAB_GUESTS

# shellcheck disable=SC2016
build/host-tests --gtest_list_tests --gtest_filter="$1" |
	awk '/^[^ ]+\.( |$)/ { suite = $1 } /^  / { print suite $1 }' |
	xargs -r -n 1 -P "$RDMALAB_GUESTS" bash -c 'run_one "$0"' | tee "$log" || exit

grep '^failed: ' "$log"
awk '/^\[ +OK \]/ { passed++ } /^failed: / { failed++ } /^skipped: / { skipped++ }
	END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed || !passed }' "$log"
