# SPDX-License-Identifier: GPL-2.0
VERSION := $(shell cat VERSION)
say = $(if $(V),,@echo '  $(1) $(2)' >&2;)
all:
include tools/programs.mk
