# SPDX-License-Identifier: GPL-2.0
# The top of the staged tree. tools/modules/stage.sh copies this file there and
# writes folders.mk beside it.

top := $(abspath $(src))

ifeq ($(wildcard $(top)/folders.mk),)
$(error This folder holds no kernel source. Run "make modules KDIR=<headers> KSRC=<source>" in it)
endif

# The staged headers must win over the kernel's. cm_trace.h reaches its folder
# by a path relative to include/rdma.
export STAGED_INCLUDES := -I$(top)/include -I$(top)/include/uapi -I$(top)/include/rdma
NOSTDINC_FLAGS += $(STAGED_INCLUDES)
export STAGED_TOP := $(top)

# Distributions tend to leave these out.
export CONFIG_RDMA_RXE := m
export CONFIG_RDMA_SIW := m

include $(top)/folders.mk
# The other folders that a user's patch reaches
-include $(top)/reached.mk
