#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# apply.sh TREE PATCH: applies one of our patches, with the files and Kbuild
# lines that it names. Prints "applied", "present", "needless" or "conflict". A
# conflict changes nothing, and its places go to standard error.
#
# With MERGE=1 a conflict is applied as far as it goes, and marked in the files.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
tree=$1 patch=$2

run_patch() {
	file=$1
	shift
	patch -d "$tree" -p1 --batch --forward --no-backup-if-mismatch \
		--reject-file=- "$@" <"$file"
}

# Our files are written for today's kernels, and fitted to older ones.
fit() {
	grep -lxF "# File: $1" "$top"/drivers/compat/fits/*.sed | while read -r script; do
		when=$(sed -n 's/^# When: //p' "$script") unless=$(sed -n 's/^# Unless: //p' "$script")
		[ -z "$when" ] || contains "$tree" "$when" || continue
		[ -z "$unless" ] || ! contains "$tree" "$unless" || continue
		sed -i -f "$script" "$tree/$(tree_path "$1")"
	done
}

add_files() {
	for file in $(meta "$patch" Adds); do
		update "$top/$file" "$tree/$(tree_path "$file")"
		fit "$file"
	done
	meta "$patch" Kbuild | while read -r makefile line; do
		printf '\n%s\n' "$line" >>"$tree/$makefile"
	done
}

if contains "$tree" "$(meta "$patch" Present)"; then
	echo present
	exit
fi
fault=$(meta "$patch" Mends)
if [ -n "$fault" ] && ! contains "$tree" "$fault"; then
	echo needless
	exit
fi

# The variant with the fewest failures is the one that this tree grew from.
best='' fewest=1000
for variant in "$patch" "${patch%.patch}".alt*.patch; do
	[ -f "$variant" ] || continue
	if report=$(run_patch "$variant" --fuzz=0 --dry-run 2>&1); then
		run_patch "$variant" --fuzz=0 --silent >&2
		add_files
		echo applied
		exit
	fi
	failures=$(echo "$report" | grep -c 'FAILED at\|ignored' || true)
	[ "$failures" -lt "$fewest" ] || continue
	best=$variant fewest=$failures best_report=$report
done

echo "$best_report" | awk '
	/^checking file/ { file = $3 }
	/FAILED at/ { sub(/\.$/, "", $5); print file ": hunk " $2 ", near line " $5 }
	/^Reversed/ { print file ": has part of the change already" }
	/^\|\+\+\+ / { print substr($2, 3) ": no such file" }' >&2
if [ -n "${MERGE-}" ]; then
	run_patch "$best" --merge --force >/dev/null || true
	add_files
fi
echo conflict
