#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# stage-lab.sh TREE: adds rdmasim, the KUnit suites and the test modules to a
# staged tree.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
tree=$1

mkdir -p "$tree/lab/include"
cp -R --no-preserve=mode "$top/drivers/compat" "$top/drivers/rdmasim" "$tree/lab"
cp -R --no-preserve=mode "$top/drivers/core/kunit" "$tree/lab/kunit"
cp -R --no-preserve=mode "$top/tests/modules" "$tree/lab/tests"
# For a stock core, whose headers lack them.
cp -R --no-preserve=mode "$top/include/rdma" "$top/include/uapi" "$tree/lab/include"

cat >>"$tree/folders.mk" <<'EOF'
subdir-ccflags-y += -I$(top)/lab/compat -I$(top)/lab/include
obj-m += lab/rdmasim/ lab/tests/
obj-$(if $(CONFIG_KUNIT),m) += lab/kunit/
EOF
