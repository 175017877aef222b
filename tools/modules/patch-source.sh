#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# patch-source.sh KSRC NEW: makes the folder NEW, with KSRC's RDMA stack and our
# patches. NEW/applied names the patches that KSRC lacked.
#
#   SERIES  which series to apply; by default "features extras"
#   OMIT    patches to leave out, by name
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
ksrc=$1 new=$2

rm -rf "$new"
mkdir "$new"
conflict=$new/conflict

# The source may have been built in, so only its sources are taken.
# shellcheck disable=SC2046 # the names have no spaces
(cd "$ksrc" && find $(rows "$top/tools/modules/folders") \
	\( -name '*.[ch]' -o -name Makefile \) ! -name '*.mod.c' \
	-exec cp -L --parents --no-preserve=mode -t "$new" {} +)

applied=' '
for series in ${SERIES-features extras}; do
	while read -r file; do
		name=${file%.patch} patch=$top/drivers/patches/$series/$file
		case " ${OMIT-} " in *" $name "*) continue ;; esac
		# A tree that has the change itself was built with it.
		shimmed=$(meta "$patch" Shim)
		case $applied in *" $shimmed "*) ;; *) [ -z "$shimmed" ] || continue ;; esac

		result=$("$top/tools/modules/apply.sh" "$new" "$patch" 2>"$conflict") ||
			die "$(sed 's/^error: //' "$conflict")"
		case $result in
		applied) applied="$applied$name " ;;
		conflict) die "$series/$file does not apply to $ksrc: $(paste -sd';' "$conflict"). Leave it out with --without $name, or resolve it in a git tree with \"rdmalab backport --resolve\"" ;;
		esac
	done <"$top/drivers/patches/$series/series"
done
echo "$applied" >"$new/applied"
rm -f "$conflict"
