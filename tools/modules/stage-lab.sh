#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# stage-lab.sh TREE: adds the modules that only guests load to a staged tree.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
tree=$1

mkdir -p "$tree/lab/include"
for folder in compat consumers disturb dummy lastlog rdmasim tcg watch; do
	cp -R --no-preserve=mode "$top/drivers/$folder" "$tree/lab"
done
cp -R --no-preserve=mode "$top/drivers/core/kunit" "$tree/lab/kunit"
# For a stock core, whose headers lack them.
cp -R --no-preserve=mode "$top/include/rdma" "$top/include/uapi" "$tree/lab/include"

# The InfiniBand fabric has rxe's transport, without the files that serve Ethernet.
transport=$tree/lab/rdmasim/ib/rxe
cp -R "$tree/drivers/infiniband/sw/rxe" "$transport"
rm -f "$transport/Makefile"
for part in icrc mcast net ns recv sl tap; do rm -f "$transport/rxe_$part.c"; done

# Lines are all that a report needs. The variables and types for gdb add a third to the build.
echo "subdir-ccflags-y += -g$([ -n "${FOR_GDB-}" ] && echo 2 || echo 1)" >>"$tree/folders.mk"
cat >>"$tree/folders.mk" <<'EOF'
subdir-ccflags-y += -I$(top)/lab/compat -I$(top)/lab/include
obj-m += lab/rdmasim/ lab/lastlog/ lab/tcg/ lab/consumers/ lab/watch/ lab/disturb/
obj-$(if $(shell grep HAVE_RXE_FINALIZES_OBJECTS $(top)/lab/compat/probes.h),m) += lab/rdmasim/ib/
# A kernel may keep these for KVM, and then the mlx5 model would fail the whole build.
rare_exports := $(shell grep -cE '\s(apic|single_task_running)\svmlinux\s\w+\s*$$' $(objtree)/Module.symvers)
ifeq ($(filter lab/rdmasim/ib/,$(obj-m))$(rare_exports),lab/rdmasim/ib/2)
obj-$(if $(shell grep HAVE_MLX5_MODEL $(top)/lab/compat/probes.h),m) += lab/rdmasim/mlx5/
endif
kunit := lab/kunit/ lab/rdmasim/ib/kunit/ $(addsuffix kunit/,$(filter %/mlx5/,$(obj-m)))
obj-$(if $(shell grep -sw kunit_add_action_or_reset $(objtree)/Module.symvers),m) += $(kunit)
# These come first, so that both copies of an edited file of rxe are compiled at once.
twins := %/sw/rxe/ lab/rdmasim/ib/
obj-m := $(filter $(twins),$(obj-m)) $(filter-out $(twins),$(obj-m))
EOF
if grep -rqs 'rxe_dma_device\|no parent device' "$tree/drivers/infiniband/sw"; then
	echo 'obj-m += lab/dummy/' >>"$tree/folders.mk"
fi
