#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# check-abi.sh KDIR STAGE: fails if a symbol that the kernel's own modules export
# has another CRC in ours, or is gone from the module that replaces its own.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
kdir=$1 stage=$2

report=$(awk '
	{ sub(/.*\//, "", $3) }
	FILENAME == ARGV[1] { print "ours", $2, $1; ours[$2] = built[$3] = 1; next }
	$3 in built || $2 in ours { print "stock", $2, $1 }
	' "$stage/Module.symvers" "$kdir/Module.symvers" | "$top/tools/modules/compare-exports.sh" "$kdir/.config")
changed=$(echo "$report" | awk '
	$1 == "changed" || $1 == "removed" { printf "%s%s%s", sep, $2, $1 == "removed" ? " (removed)" : ""; sep = ", " }')
[ -n "$changed" ] || exit 0

if [ "${ALLOW_ABI_CHANGE:-0}" != 0 ]; then
	echo "warning: the CRCs of these exports differ from the kernel's: $changed" >&2
	exit 0
fi
caveat=$(echo "$report" | sed -n 's/^caveat//p')
die "the CRCs of these exports differ from the kernel's, so it would refuse its own modules that use them: $changed.$caveat To build anyway, pass --allow-abi-change (ALLOW_ABI_CHANGE=1 to make)"
