// SPDX-License-Identifier: GPL-2.0
/* A driver whose layouts differ must cost a kernel only this fabric. */
#if defined(CONFIG_X86_64) && defined(CONFIG_PCI_MSI) && defined(CONFIG_MLX5_INFINIBAND_MODULE)
#define SIM5_NAMELESS
#include "../../rdmasim/mlx5/whole.c"
#else
#error "The model needs that driver, and the way in which x86 delivers an MSI."
#endif
