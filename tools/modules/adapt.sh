#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# adapt.sh TREE FILE OUTPUT: writes one of our files as it must be for TREE. They
# are written for current kernels, and drivers/compat/adaptations has the edits
# that older ones need. An edit that changes nothing is an error.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
tree=$1 file=$2 output=$3

update "$top/$file" "$output"
grep -lxF "File: $file" "$top"/drivers/compat/adaptations/* | while read -r adaptation; do
	section=
	while IFS= read -r line; do
		case $line in
		'#'* | '') ;;
		'When: '*) contains "$tree" "${line#* }" || break ;;
		'Unless: '*) ! contains "$tree" "${line#* }" || break ;;
		'File: '*) section=${line#* } ;;
		*)
			[ "$section" = "$file" ] || continue
			sed -e "$line" "$output" >"$output.new"
			! cmp -s "$output" "$output.new" ||
				die "the adaptation ${adaptation##*/} matches nothing in $file: $line"
			mv "$output.new" "$output"
			;;
		esac
	done <"$adaptation"
done
