# SPDX-License-Identifier: GPL-2.0
# Up to Linux 6.6, the core has no hook for raw SRQ dumps.
# File: drivers/rxe/rxe_raw.c
# File: drivers/siw/siw_raw.c
# Unless: include/rdma/ib_verbs.h fill_res_srq_entry_raw
/^static int [a-z]*_fill_srq_raw/,/^}/{/^}/N;d}
/fill_res_srq_entry_raw/d
