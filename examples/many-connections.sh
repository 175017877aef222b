#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Makes 50 connections from one process. Stock siw runs out of queues before that, and
# drivers/patches/extras/siw-mmap-key.patch fixes it.

ucmatose -c 50 -C 0 -b "$RDMALAB_ADDR" >/dev/null 2>&1 &
until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
ucmatose -c 50 -C 0 -s "$RDMALAB_ADDR"
