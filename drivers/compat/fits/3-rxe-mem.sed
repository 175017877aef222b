# SPDX-License-Identifier: GPL-2.0
# Up to Linux 5.12, an MR is a struct rxe_mem.
# File: drivers/rxe/rxe_raw.c
# When: drivers/infiniband/sw/rxe/rxe_verbs.h struct rxe_mem {
s/struct rxe_mr /struct rxe_mem /
s/RXE_MR_STATE/RXE_MEM_STATE/
