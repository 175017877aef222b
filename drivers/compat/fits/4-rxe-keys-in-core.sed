# SPDX-License-Identifier: GPL-2.0
# Up to Linux 5.15, an MR's keys are only in the core's structure.
# File: drivers/rxe/rxe_raw.c
# When: drivers/infiniband/sw/rxe/rxe_verbs.h mr->ibmr.lkey
s/(mr->\([lr]key\))/(ibmr->\1)/
