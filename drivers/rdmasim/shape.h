/* SPDX-License-Identifier: GPL-2.0 */
/* Other names for what spec.h declares. Released modules use them. */
#ifndef _RDMASIM_SHAPE_H
#define _RDMASIM_SHAPE_H

#include "spec.h"

#define rdmasim_shape		rdmasim_spec
#define rdmasim_parse_shape	rdmasim_parse_spec

#endif /* _RDMASIM_SHAPE_H */
