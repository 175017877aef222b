#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# add-version.sh TREE: gives each module of a staged tree our version. DKMS will
# not install a module over one of the same version, and the stock ones have none.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
read -r version <"$top/VERSION"

for folder in core sw/rxe sw/siw; do
	cd "$1/drivers/infiniband/$folder"
	modules=$(sed -n 's/^\([a-z_]*\)-y[[:space:]]*:=.*/\1/p' Makefile)
	for module in $modules; do
		printf '#include <linux/module.h>\nMODULE_VERSION("%s+rdmalab");\n' "$version" >"${module}_version.c"
		echo "$module-y += ${module}_version.o" >>Makefile
	done
done
