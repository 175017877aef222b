# SPDX-License-Identifier: GPL-2.0
# make -f owners.mk config=.config src=FOLDER file=ITS_MAKEFILE, at the top of a kernel's source.
# Prints a line for each item that the folder builds: "m" or "y", the item, and its objects.

include $(config)
# As in our own Kbuild
CONFIG_RDMA_RXE := m
CONFIG_RDMA_SIW := m
srctree := .
obj := $(src)
include $(file)

parts = $(or $(strip $(foreach kind,objs y m,$($(1:.o=-$(kind))))),$(1))
$(foreach item,$(obj-m),$(info m $(item) $(call parts,$(item))))
$(foreach item,$(obj-y) $(lib-y) $(lib-m),$(info y $(item) $(call parts,$(item))))

.DEFAULT_GOAL := nothing
nothing: ; @:
