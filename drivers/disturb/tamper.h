/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LAB_TAMPER_H
#define _LAB_TAMPER_H

#include <linux/skbuff.h>

/**
 * lab_tamper() - lets a trial disturb a packet
 * @skb: it is linear, and ends in an ICRC
 * @bth: where its BTH is, counted from its data
 * @receiver: tells apart those that may have QPs of one number
 * @instead: gets the copies that are to arrive in its place
 *
 * Return: whether the caller must drop @skb.
 */
bool lab_tamper(struct sk_buff *skb, int bth, const void *receiver, struct sk_buff_head *instead);

#endif
