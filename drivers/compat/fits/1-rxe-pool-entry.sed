# SPDX-License-Identifier: GPL-2.0
# Up to Linux 5.16, rxe has no way to take a reference that may fail.
# File: drivers/rxe/rxe_raw.c
# File: drivers/rxe/rxe_sl.c
# When: drivers/infiniband/sw/rxe/rxe_pool.h pelem.ref_cnt
s/rxe_get(\([a-z]*\))/kref_get_unless_zero(\&\1->pelem.ref_cnt)/
s/rxe_put(/rxe_drop_ref(/
