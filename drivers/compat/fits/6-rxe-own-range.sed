# SPDX-License-Identifier: GPL-2.0
# Otherwise, up to Linux 6.0, an MR's range is in rxe's own structure.
# File: drivers/rxe/rxe_raw.c
# When: drivers/infiniband/sw/rxe/rxe_verbs.h size_t			length;
s/ibmr->\(iova\|length\)/mr->\1/
