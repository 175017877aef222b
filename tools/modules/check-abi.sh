#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# check-abi.sh KDIR STAGE: fails if a symbol that the kernel's own modules export
# has another CRC in ours, or is gone from the module that replaces its own.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
kdir=$1 stage=$2

changed=$(awk '
	{ sub(/.*\//, "", $3) }
	FILENAME == ARGV[1] { ours[$2] = $1; built[$3] = 1; next }
	$2 in ours && ours[$2] != $1 { printf "%s%s", sep, $2; sep = ", " }
	$3 in built && !($2 in ours) { printf "%s%s (removed)", sep, $2; sep = ", " }
	' "$stage/Module.symvers" "$kdir/Module.symvers")
[ -n "$changed" ] || exit 0

if [ "${ALLOW_ABI_CHANGE:-0}" != 0 ]; then
	echo "warning: the CRCs of these exports differ from the kernel's: $changed" >&2
	exit 0
fi
dwarf=
if grep -qs '^CONFIG_GENDWARFKSYMS=y' "$kdir/.config"; then
	dwarf=' This kernel takes its CRCs from DWARF, where __GENKSYMS__ hides nothing.'
fi
die "the CRCs of these exports differ from the kernel's, so it would refuse its own modules that use them: $changed.$dwarf To build anyway, pass --allow-abi-change (ALLOW_ABI_CHANGE=1 to make)"
