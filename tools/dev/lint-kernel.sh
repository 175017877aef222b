#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# checkpatch on our kernel code and patches; sparse and the compiler's extra warnings on the code.
set -eu -o pipefail
# shellcheck source=tools/modules/lib.sh
. tools/modules/lib.sh
scratch=$(mktemp -d /var/tmp/rdmalab-lint.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

build/rdmalab build -k 6.12 -o "$scratch/modules" >/dev/null
kernel() {
	build/rdmalab kernels --json | sed -n "/\"name\": \"6.12\"/,/}/s/.*\"$1\": \"\(.*\)\".*/\1/p"
}
source=$(kernel source) headers=$(kernel headers)

# Patches carry no sign-off and no MAINTAINERS entry, and the commits that they cite are not here.
checkpatch=("$source/scripts/checkpatch.pl" --no-tree --quiet --no-signoff --show-types --no-summary
	--ignore "FILE_PATH_CHANGES,UNKNOWN_COMMIT_ID")
status=0
mapfile -t files < <(find drivers include -name '*.[ch]' | sort)
"${checkpatch[@]}" --terse --file "${files[@]}" || status=1
for patch in drivers/patches/*/*.patch; do
	name=${patch##*/}
	# A variant shares the message of its patch.
	{
		sed '/^---$/q' drivers/patches/*/"${name%%.*}.patch"
		sed -n '/^diff /,$p' "$patch"
	} >"$scratch/${name/-abi.patch/.shim}"
done
"${checkpatch[@]}" --terse "$scratch"/*.patch || status=1
# By a weak reference, a shim lets a module load on a stock core too.
"${checkpatch[@]}" --terse --ignore WEAK_DECLARATION "$scratch"/*.shim || status=1

LAB=1 tools/modules/stage.sh "$source" "$scratch/stage"
# Only an older kernel gets this file, but it also compiles against upstream's hooks.
cp drivers/core/nldev_raw.[ch] "$scratch/stage/drivers/infiniband/core"
echo 'ib_core-y += nldev_raw.o' >>"$scratch/stage/drivers/infiniband/core/Makefile"
objects=()
for file in drivers/{core,rxe,siw}/*.c; do objects+=("$(tree_path "${file%.c}.o")"); done
for file in drivers/{consumers,disturb,dummy,lastlog,rdmasim,rdmasim/ib,tcg,watch}/*.c; do objects+=("lab/$(dirname "${file#drivers/}")/$(basename "$file" .c).o"); done
objects+=(lab/rdmasim/mlx5/whole.o)
unset MAKEFLAGS
make -s -C "$headers" M="$scratch/stage/lab/compat" modules
# Asked for single objects, Kbuild does not read the flags of a folder within a module's folder.
make -s -C "$headers" M="$scratch/stage" C=2 W=1 KCFLAGS="-I$scratch/stage/lab/rdmasim/ib -DSIM5_NAMELESS" \
	"${objects[@]}" >"$scratch/log" 2>&1 || {
	cat "$scratch/log"
	status=1
}
# The files of the fabric form no circle: each uses only those before it in Kbuild's list.
fabric=$(sed -n '/^rdmasim_ib-y/,/transport/p' drivers/rdmasim/ib/Kbuild | grep -o '[a-z]*\.o')
# shellcheck disable=SC2086
(cd "$scratch/stage/lab/rdmasim/ib" && nm -A -g $fabric) | awk -F'[: ]+' '
	$(NF - 1) == "U" { user[$NF] = $1 }
	$(NF - 1) != "U" && $NF in user { print user[$NF] " uses " $NF " of " $1 ", which comes later"; bad = 1 }
	END { exit bad }' || status=1
# What they say of the kernel's own headers is not ours to fix.
ours=$(printf '%s\n' "${files[@]##*/}" | sed 's/\./\\./' | paste -sd'|')
if grep -E "^$scratch/stage/(.*/)?($ours):[0-9]+.*(warning|error)" "$scratch/log"; then status=1; fi
exit $status
