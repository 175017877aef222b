#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# check-source.sh TREE: fails unless TREE is Linux with an RDMA stack as of 5.10.
# It goes by what the tree contains, since vendors backport the whole stack.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
tree=$1

if [ ! -f "$tree/Kconfig" ] || [ ! -f "$tree/drivers/infiniband/core/device.c" ]; then
	die "$tree is not a Linux source tree: it has no drivers/infiniband/core/device.c"
fi

lacks=
need() {
	contains "$tree" "$1" || lacks="$lacks
  $2"
}
verbs=include/rdma/ib_verbs.h
need "drivers/infiniband/sw/siw/siw_cm.c siw_reject" \
	'6c52fdc244b5 ("rdma/siw: connection management") and its series, in 5.3'
need "$verbs int (*add)(struct ib_device" \
	"11a0ae4c4bff (\"RDMA: Allow ib_client's to fail when add() is called\"), in 5.8"
need "$verbs fill_res_qp_entry_raw" \
	'65959522f806 ("RDMA: Add support to dump resource tracker in RAW format"), in 5.9'
need "$verbs int (*destroy_cq)" \
	'43d781b9fa56 ("RDMA: Allow fail of destroy CQ"), in 5.10'
need "$verbs struct device *dma_device);" \
	'e0477b34d9d1 ("RDMA: Explicitly pass in the dma_device to ib_register_device"), in 5.10'

[ -z "$lacks" ] ||
	die "the RDMA stack in $tree is older than that of Linux 5.10. Backport these upstream commits first:$lacks"
