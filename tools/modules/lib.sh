# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Shared by the scripts in this folder.

export LC_ALL=C

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# meta PATCH KEY: the values of KEY between the patch's "---" and its diff.
meta() {
	sed -n "/^---\$/,/^diff /s/^$2: //p" "$1"
}

# contains TREE "FILE TEXT"
contains() {
	grep -qsF -- "${2#* }" "$1/${2%% *}"
}

# Where one of our files goes in a kernel tree.
tree_path() {
	case $1 in
	drivers/core/*) echo "drivers/infiniband/${1#drivers/}" ;;
	drivers/*) echo "drivers/infiniband/sw/${1#drivers/}" ;;
	*) echo "$1" ;;
	esac
}

# Kbuild cannot quote a path.
kbuild_can_use() {
	case $1 in
	*[!A-Za-z0-9_./+~@-]*) return 1 ;;
	esac
}

# update FROM TO: copies only a change, so that make sees nothing else.
update() {
	cmp -s "$1" "$2" && return
	mkdir -p "${2%/*}"
	cp --no-preserve=mode "$1" "$2"
}
