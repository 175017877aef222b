#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# build.sh KDIR KSRC STAGE [MAKE ARGUMENT...]: stages, builds and checks the
# module set. stage.sh and check-abi.sh take their options from the environment.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
kdir=$1 ksrc=$2 stage=$3
shift 3

if [ ! -f "$kdir/Module.symvers" ] || [ ! -f "$kdir/.config" ]; then
	die "KDIR=$kdir is not a kernel's build folder; install its headers package, or build the kernel first"
fi
[ -n "$ksrc" ] || die "KSRC is not set; name the source of the kernel in $kdir"
"$top/tools/modules/check-source.sh" "$ksrc"
kdir=$(cd "$kdir" && pwd -P)
kbuild_can_use "$kdir" || die "Kbuild cannot use the path $kdir; move it to one without spaces or punctuation"

headers=$(sed -n 's/^# Linux\/[^ ]* \([0-9]*\.[0-9]*\.[0-9]*\).* Kernel Configuration$/\1/p' "$kdir/.config")
source=$(awk '$1 ~ /^(VERSION|PATCHLEVEL|SUBLEVEL)$/ && $2 == "=" { printf "%s%s", dot, $3; dot = "." }' "$ksrc/Makefile")
if [ -n "$headers" ] && [ "$headers" != "$source" ]; then
	die "the source in $ksrc is Linux $source, but the headers in $kdir are of $headers; get both from one version"
fi
for option in INFINIBAND INFINIBAND_USER_ACCESS INFINIBAND_USER_MAD; do
	grep -q "^CONFIG_$option=m" "$kdir/.config" ||
		die "the kernel in $kdir needs CONFIG_$option=m, so that there is a module to replace"
done

# Behind a link, a build can live in a folder that Kbuild cannot name.
[ -O "$stage/." ] || [ ! -L "$stage" ] || rm "$stage"
mkdir -p "$stage"
if ! kbuild_can_use "$(cd "$stage" && pwd -P)"; then
	rmdir "$stage"
	ln -s "$(mktemp -d /var/tmp/rdmalab-stage.XXXXXX)" "$stage"
fi
stage=$(cd "$stage" && pwd -P)

"$top/tools/modules/stage.sh" "$ksrc" "$stage"

# A caller's make must not pass its variables to Kbuild. BTF needs a vmlinux,
# which headers packages lack. The Makefile of RHEL 9.0 to 9.4 includes a file
# of its source by a relative name.
unset MAKEFLAGS MAKELEVEL MFLAGS
set -- -C "$kdir" -I "$kdir/source" -j"${JOBS:-$(nproc)}" CONFIG_DEBUG_INFO_BTF_MODULES= "$@"
# Kbuild takes a second to find that it has nothing to do.
probes_are_current() {
	[ -f "$compat/probes.h" ] && [ -f "$compat/.probed" ] &&
		[ -z "$(find "$kdir/Module.symvers" "$stage/include" "$stage"/drivers/infiniband/sw/rxe/*.h \
			"$compat/Kbuild" "$compat/probes" "$stage"/lab/rdmasim/mlx5/*.[ch] \
			! -name '*.mod.c' ! -name opcodes.h -newer "$compat/.probed")" ]
}
compat=$stage/lab/compat
if [ -n "${LAB-}" ] && ! probes_are_current; then
	make "$@" M="$compat" C=0 modules
	touch "$compat/.probed"
fi
make "$@" M="$stage" modules
"$top/tools/modules/check-abi.sh" "$kdir" "$stage"
