# SPDX-License-Identifier: GPL-2.0
# From Linux 5.16 to 5.19, an MR's range is in its current set of maps.
# File: drivers/rxe/rxe_raw.c
# When: drivers/infiniband/sw/rxe/rxe_verbs.h cur_map_set
s/ibmr->\(iova\|length\)/mr->cur_map_set ? mr->cur_map_set->\1 : 0/
