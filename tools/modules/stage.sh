#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# stage.sh KSRC STAGE: makes STAGE an out-of-tree copy of KSRC's RDMA stack with
# our patches. Files that come out as they were keep their times. STAGE/applied
# names the patches that KSRC lacked.
#
#   SERIES        which series to apply; by default "features extras"
#   OMIT          patches to leave out, by name
#   USER_PATCHES  a folder of diffs to apply last, in the order of their names;
#                 one named NNNN-p0-NAME has no prefix in its paths
#   FOLDERS       what to build; by default "core rxe siw"
#   LAB=1         adds the modules that only the lab loads
#   FOR_GDB=1     with LAB, gives all modules full debug information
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
rm -rf "$new"
mkdir "$new"
list=$stage/.staged/list
touch "$list"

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

		result=$("$top/tools/modules/apply.sh" "$new" "$patch" 2>"$list.conflict") ||
			die "$(sed 's/^error: //' "$list.conflict")"
		case $result in
		applied) applied="$applied$name " ;;
		conflict) die "$series/$file does not apply to $ksrc: $(paste -sd';' "$list.conflict"). Leave it out with --without $name, or resolve it in a git tree with \"rdmalab backport --resolve\"" ;;
		esac
	done <"$top/drivers/patches/$series/series"
done
echo "$applied" >"$new/applied"

for patch in ${USER_PATCHES:+"$USER_PATCHES"/*}; do
	name=${patch##*/} strip=1
	name=${name#[0-9][0-9][0-9][0-9]-}
	case $name in p[01]-*) strip=${name%%-*} strip=${strip#p} name=${name#*-} ;; esac
	patch -d "$new" -p"$strip" --unified --batch --forward --no-backup-if-mismatch --reject-file=- <"$patch" ||
		die "the patch $name does not apply; rebase it, or try it with or without --stock"
done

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
