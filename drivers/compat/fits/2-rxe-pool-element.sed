# SPDX-License-Identifier: GPL-2.0
# Linux 5.17 is the same, with another name for the member.
# File: drivers/rxe/rxe_raw.c
# File: drivers/rxe/rxe_sl.c
# When: drivers/infiniband/sw/rxe/rxe_pool.h define rxe_drop_ref
s/rxe_get(\([a-z]*\))/kref_get_unless_zero(\&\1->elem.ref_cnt)/
s/rxe_put(/rxe_drop_ref(/
