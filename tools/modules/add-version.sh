#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# add-version.sh TREE: gives each module of a staged tree our version. DKMS will
# not install a module over one of the same version, and the stock ones have none.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
tree=$(cd "$1" && pwd)
read -r version <"$top/VERSION"

rows "$top/tools/modules/modules" | while read -r module folder _; do
	cd "$tree/drivers/infiniband/$folder"
	grep -q "^$module-y[[:space:]]*:=" Makefile || continue
	printf '#include <linux/module.h>\nMODULE_VERSION("%s+rdmalab");\n' "$version" >"${module}_version.c"
	echo "$module-y += ${module}_version.o" >>Makefile
done
