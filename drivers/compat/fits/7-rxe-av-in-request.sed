# SPDX-License-Identifier: GPL-2.0
# Up to Linux 5.15, a datagram's request has a copy of its address and no AH, and so no SL.
# File: drivers/rxe/rxe_sl.c
# Unless: drivers/infiniband/sw/rxe/rxe_loc.h rxe_ah **ahp
/^static u8 rxe_datagram_sl/,/^$/d
/An old provider/,/^$/d
/sl = ah->sl;/,/^$/d
/u8 sl = pkt->mask/d
s/^\t*    \(rdma_ah_get_sl\)/\tu8 sl = \1/
s/^\tu32 priority;$/&\n\n\tif (pkt->mask \& RXE_DETH_MASK)\n\t\treturn;/
