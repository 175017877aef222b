/* SPDX-License-Identifier: GPL-2.0 */
/* Fields of mlx5_ifc.h as values, so that they can stand in tables. */
#ifndef _SIM5_FIELDS_H
#define _SIM5_FIELDS_H

#include <linux/mlx5/driver.h>

/* In bits, from the highest of the first byte */
struct sim5_field {
	u16 offset;
	u16 size;
};

#define SIM5_FIELD(layout, name) { __mlx5_bit_off(layout, name), __mlx5_bit_sz(layout, name) }

static inline void sim5_put_bit(u8 *to, unsigned int offset, bool set)
{
	u8 bit = 0x80 >> offset % 8;

	to[offset / 8] = set ? to[offset / 8] | bit : to[offset / 8] & ~bit;
}

static inline void sim5_put_field(void *to, struct sim5_field field, u64 value)
{
	for (; field.size--; value >>= 1)
		sim5_put_bit(to, field.offset + field.size, value & 1);
}

static inline void sim5_copy_field(void *to, const void *from, struct sim5_field field)
{
	unsigned int i;

	for (i = field.offset; i < field.offset + field.size; i++)
		sim5_put_bit(to, i, ((const u8 *)from)[i / 8] & 0x80 >> i % 8);
}

#endif /* _SIM5_FIELDS_H */
