#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# dkms-build.sh RELEASE KDIR: what DKMS runs. It supplies headers only, so the
# source comes from Debian's package, or from the folder that KSRC names.
set -eu
# shellcheck source=tools/modules/lib.sh
. tools/modules/lib.sh
kdir=$(cd "$2" && pwd -P)
package=linux-source-$(echo "$1" | cut -d. -f1,2)

if [ -z "${KSRC-}" ]; then
	tarball=${kdir%/*}/$package.tar.xz
	[ -f "$tarball" ] || die "$tarball is missing; install $package in the version of Linux $1"
	KSRC=$PWD/source
	mkdir -p "$KSRC"
	# shellcheck disable=SC2046 # the names have no spaces
	tar -xf "$tarball" -C "$KSRC" --strip-components=1 "$package/Makefile" "$package/Kconfig" \
		$(rows tools/modules/folders | sed "s|^|$package/|")
fi
exec tools/modules/build.sh "$kdir" "$KSRC" stage
