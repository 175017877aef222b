// SPDX-License-Identifier: GPL-2.0
/* The adapter as a PCI function, alone on a root bus of its own. */

#include <linux/msi.h>
#include <asm/apic.h>

#include "hca.h"

#define SIM5_CONNECTX_5		0x1017
#define SIM5_CLASS_INFINIBAND	0x0207
#define SIM5_FIRST_DOMAIN	0x5000
#define SIM5_EXPRESS		0x60
#define SIM5_MSIX		0x9c
#define SIM5_X16		(16 << PCI_EXP_LNKSTA_NLW_SHIFT)

static const struct {
	u8 place, size;
	u32 value, writable;
} sim5_config[] = {
	{ PCI_VENDOR_ID, 2, PCI_VENDOR_ID_MELLANOX },
	{ PCI_DEVICE_ID, 2, SIM5_CONNECTX_5 },
	{ PCI_COMMAND, 2, 0, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST },
	{ PCI_BASE_ADDRESS_0, 4, 0, -SIM5_BAR_SIZE },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, PCI_VENDOR_ID_MELLANOX },
	{ PCI_CAPABILITY_LIST, 1, SIM5_EXPRESS },
	{ SIM5_EXPRESS, 2, PCI_CAP_ID_EXP | SIM5_MSIX << 8 },
	{ SIM5_EXPRESS + PCI_EXP_FLAGS, 2, 2 },
	{ SIM5_EXPRESS + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_RELAX_EN, 0x7fff },
	{ SIM5_EXPRESS + PCI_EXP_LNKCAP, 4, PCI_EXP_LNKCAP_SLS_8_0GB | SIM5_X16 },
	{ SIM5_EXPRESS + PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_CLS_8_0GB | SIM5_X16 },
	{ SIM5_EXPRESS + PCI_EXP_LNKCAP2, 4, PCI_EXP_LNKCAP2_SLS_8_0GB },
	{ SIM5_MSIX, 2, PCI_CAP_ID_MSIX },
	{ SIM5_MSIX + PCI_MSIX_FLAGS, 2, SIM5_VECTORS - 1,
	  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ SIM5_MSIX + PCI_MSIX_TABLE, 4, SIM5_MSIX_TABLE },
	{ SIM5_MSIX + PCI_MSIX_PBA, 4, SIM5_MSIX_PENDING },
};

static u32 sim5_bar(const struct sim5_hca *hca)
{
	return SIM5_FIRST_BAR + hca->number * SIM5_BAR_SIZE;
}

static int sim5_read_config(struct pci_bus *bus, unsigned int devfn, int place, int size,
			    u32 *value)
{
	struct sim5_function *function = container_of(bus->sysdata, struct sim5_function, system);

	*value = devfn ? ~0 : 0;
	if (devfn)
		return PCIBIOS_DEVICE_NOT_FOUND;
	if (place + size <= sizeof(function->config))
		memcpy(value, function->config + place, size);
	return PCIBIOS_SUCCESSFUL;
}

static int sim5_write_config(struct pci_bus *bus, unsigned int devfn, int place, int size,
			     u32 value)
{
	struct sim5_function *function = container_of(bus->sysdata, struct sim5_function, system);

	if (devfn)
		return PCIBIOS_DEVICE_NOT_FOUND;
	for (; size-- && place < sizeof(function->config); place++, value >>= 8)
		function->config[place] ^= (function->config[place] ^ value) &
					   function->writable[place];
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops sim5_pci_ops = { .read = sim5_read_config, .write = sim5_write_config };

/* NULL if @device is a real one */
struct sim5_hca *sim5_hca_of(const struct pci_dev *device)
{
	if (device->bus->ops != &sim5_pci_ops)
		return NULL;
	return container_of(device->bus->sysdata, struct sim5_hca, function.system);
}

static void sim5_reset_config(struct sim5_hca *hca)
{
	u16 class = hca->port ? SIM5_CLASS_INFINIBAND : PCI_CLASS_NETWORK_ETHERNET;
	struct sim5_function *function = &hca->function;
	u32 bar = sim5_bar(hca);
	int i;

	for (i = 0; i < ARRAY_SIZE(sim5_config); i++) {
		memcpy(function->config + sim5_config[i].place, &sim5_config[i].value,
		       sim5_config[i].size);
		memcpy(function->writable + sim5_config[i].place, &sim5_config[i].writable,
		       sim5_config[i].size);
	}
	memcpy(function->config + PCI_CLASS_DEVICE, &class, sizeof(class));
	memcpy(function->config + PCI_BASE_ADDRESS_0, &bar, sizeof(bar));
}

/* Each part gets the cache type that the driver and programs ask for, or PAT would refuse them. */
int sim5_map(struct sim5_hca *hca)
{
	if (region_intersects(sim5_bar(hca), SIM5_BAR_SIZE, IORESOURCE_SYSTEM_RAM,
			      IORES_DESC_NONE) != REGION_DISJOINT) {
		pr_err("rdmasim_mlx5: the kernel must be booted with memmap=%#x$%#x\n",
		       SIM5_ADAPTERS * SIM5_BAR_SIZE, SIM5_FIRST_BAR);
		return -EADDRNOTAVAIL;
	}

	hca->registers = ioremap(sim5_bar(hca), SIM5_UARS);
	hca->memic = ioremap_wc(sim5_bar(hca) + SIM5_MEMIC, SIM5_MEMIC_SIZE);
	return hca->registers && hca->memic ? 0 : -ENOMEM;
}

void sim5_unmap(struct sim5_hca *hca)
{
	if (hca->registers)
		iounmap(hca->registers);
	if (hca->memic)
		iounmap(hca->memic);
}

/* The driver probes it before this returns, and waits for answers. */
int sim5_add_function(struct sim5_hca *hca)
{
	struct sim5_function *function = &hca->function;
	LIST_HEAD(resources);

	sim5_reset_config(hca);
	function->system = (struct pci_sysdata) {
		.domain = SIM5_FIRST_DOMAIN + hca->number,
		.node = NUMA_NO_NODE,
	};
	function->window = (struct resource) {
		.start = sim5_bar(hca),
		.end = sim5_bar(hca) + SIM5_BAR_SIZE - 1,
		.flags = IORESOURCE_MEM,
	};
	function->numbers = (struct resource){ .flags = IORESOURCE_BUS };
	pci_add_resource(&resources, &function->window);
	pci_add_resource(&resources, &function->numbers);

	pci_lock_rescan_remove();
	function->bus = pci_scan_root_bus(NULL, 0, &sim5_pci_ops, &function->system, &resources);
	if (function->bus) {
		pci_bus_claim_resources(function->bus);
		pci_bus_add_devices(function->bus);
	}
	pci_unlock_rescan_remove();
	pci_free_resource_list(&resources);
	return function->bus ? 0 : -ENOMEM;
}

void sim5_remove_function(struct sim5_hca *hca)
{
	struct pci_host_bridge *bridge = to_pci_host_bridge(hca->function.bus->bridge);

	pci_lock_rescan_remove();
	pci_stop_root_bus(hca->function.bus);
	pci_remove_root_bus(hca->function.bus);
	pci_unlock_rescan_remove();
	pci_free_host_bridge(bridge);
}

/* An IPI to the destination and the vector of an MSI is the same to the processor. */
static bool sim5_send_message(void __iomem *entry)
{
	struct msi_msg message = {
		.address_lo = readl(entry + PCI_MSIX_ENTRY_LOWER_ADDR),
		.data = readl(entry + PCI_MSIX_ENTRY_DATA),
	};

	if (readl(entry + PCI_MSIX_ENTRY_VECTOR_CTRL) & PCI_MSIX_ENTRY_CTRL_MASKBIT)
		return false;

	apic->icr_write(APIC_DM_FIXED | message.arch_data.vector |
			(message.arch_addr_lo.dest_mode_logical ? APIC_DEST_LOGICAL : 0),
			message.arch_addr_lo.destid_0_7);
	return true;
}

/* Sends the pending interrupts that are not masked. */
void sim5_interrupt(struct sim5_hca *hca)
{
	struct sim5_function *function = &hca->function;
	u16 flags = READ_ONCE(function->config[SIM5_MSIX + PCI_MSIX_FLAGS + 1]) << 8;
	void __iomem *table = (void __iomem *)hca->registers + SIM5_MSIX_TABLE;
	unsigned int vector;

	if (!(flags & PCI_MSIX_FLAGS_ENABLE) || (flags & PCI_MSIX_FLAGS_MASKALL))
		return;

	for_each_set_bit(vector, function->pending, SIM5_VECTORS) {
		/* The entry must not grow stale between the reads and the IPI. */
		local_irq_disable();
		if (sim5_send_message(table + vector * PCI_MSIX_ENTRY_SIZE))
			__clear_bit(vector, function->pending);
		local_irq_enable();
	}
}
