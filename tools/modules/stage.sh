#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# stage.sh KSRC STAGE: makes STAGE an out-of-tree copy of KSRC's RDMA stack with
# our patches. Files that come out as they were keep their times. The options of
# patch-source.sh apply, and these:
#
#   FOLDERS          what to build; by default "core rxe siw"
#   LAB=1            adds the modules that only the lab loads
#   FOR_GDB=1        with LAB, gives all modules full debug information
#   RDMALAB_PATCHED  a folder that patch-source.sh has already made; it is used up
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
ksrc=$1 stage=$2

"$top/tools/modules/check-source.sh" "$ksrc"
if [ ! -e "$stage/.staged" ] && [ -n "$(ls -A "$stage" 2>/dev/null)" ]; then
	die "$stage holds files that were not staged there; name an empty folder"
fi
mkdir -p "$stage/.staged"
new=$(cd "$stage" && pwd)/.new
list=$stage/.staged/list
touch "$list"

if [ -n "${RDMALAB_PATCHED-}" ]; then
	rm -rf "$new"
	mv "$RDMALAB_PATCHED" "$new"
else
	"$top/tools/modules/copy-source.sh" "$ksrc" "$new"
	"$top/tools/modules/patch-source.sh" "$ksrc" "$new"
fi

[ -z "${SERIES-all}" ] || "$top/tools/modules/add-version.sh" "$new"
update "$top/Kbuild" "$new/Kbuild"
for folder in ${FOLDERS-core rxe siw}; do
	echo "obj-m += $(tree_path "drivers/$folder/")"
done >"$new/folders.mk"
[ -z "${LAB-}" ] || "$top/tools/modules/stage-lab.sh" "$new"

(cd "$new" && find . -type f | sort) >"$list.new"
comm -23 "$list" "$list.new" | while read -r file; do
	rm -f "$stage/$file"
done
# One process for all the files: a cmp for each would take most of a rebuild's time.
sums() {
	(cd "$1" && xargs sha1sum 2>/dev/null | sort) <"$list.new"
}
sums "$stage" >"$list.sums"
sums "$new" | comm -23 - "$list.sums" | while read -r _ file; do
	update "$new/$file" "$stage/$file"
done
mv "$list.new" "$list"
rm -rf "$new"
