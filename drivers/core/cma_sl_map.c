// SPDX-License-Identifier: GPL-2.0
/* The maps behind service_level_map in rdma_cm's configfs. */

#include <linux/slab.h>

#include "cma_sl.h"
#include "cma_sl_map.h"

struct cma_sl_map {
	struct list_head list;
	struct ib_device *device;
	u32 port;
	unsigned int count;
	u16 dst_port[CMA_SL_MAP_MAX_ENTRIES];
	u8 sl[CMA_SL_MAP_MAX_ENTRIES];
};

/* Only ports whose map is not empty are listed, which is mostly none. */
static LIST_HEAD(cma_sl_maps);
static DEFINE_MUTEX(cma_sl_maps_lock);

static struct cma_sl_map *cma_sl_map_find(struct ib_device *device, u32 port)
{
	struct cma_sl_map *map;

	lockdep_assert_held(&cma_sl_maps_lock);

	list_for_each_entry(map, &cma_sl_maps, list) {
		if (map->device == device && map->port == port)
			return map;
	}
	return NULL;
}

static int cma_sl_map_lookup(const struct cma_sl_map *map, u16 dst_port)
{
	unsigned int i;

	for (i = 0; map && i < map->count; i++) {
		if (map->dst_port[i] == dst_port)
			return map->sl[i];
	}
	return -ENOENT;
}

static int cma_sl_map_add(struct cma_sl_map *map, char *entry)
{
	const char *key = strsep(&entry, "=");
	u16 dst_port;
	u8 sl;

	if (!entry || kstrtou16(key, 10, &dst_port) || kstrtou8(entry, 10, &sl) ||
	    !dst_port || sl > RDMA_CM_SL_MAX ||
	    cma_sl_map_lookup(map, dst_port) >= 0)
		return -EINVAL;
	if (map->count == CMA_SL_MAP_MAX_ENTRIES)
		return -E2BIG;

	map->dst_port[map->count] = dst_port;
	map->sl[map->count++] = sl;
	return 0;
}

/* The text may be a file that an editor saved, with a byte-order mark. */
static int cma_sl_map_parse(struct cma_sl_map *map, char *text)
{
	char *line, *entry;
	int ret = 0;

	text += str_has_prefix(text, "\xef\xbb\xbf");
	while (!ret && (line = strsep(&text, "\r\n"))) {
		*strchrnul(line, '#') = '\0';
		while (!ret && (entry = strsep(&line, " \t,")))
			ret = *entry ? cma_sl_map_add(map, entry) : 0;
	}
	return ret;
}

ssize_t cma_sl_map_show(struct ib_device *device, u32 port, char *buf)
{
	struct cma_sl_map *map;
	unsigned int i;
	int len = 0;

	mutex_lock(&cma_sl_maps_lock);
	map = cma_sl_map_find(device, port);
	for (i = 0; map && i < map->count; i++)
		len += sprintf(buf + len, "%u=%u%c", map->dst_port[i], map->sl[i],
			       i + 1 < map->count ? ' ' : '\n');
	mutex_unlock(&cma_sl_maps_lock);
	return len;
}

/* Replaces the port's map, or fails and leaves it as it was. */
int cma_sl_map_store(struct ib_device *device, u32 port, const char *buf,
		     size_t count)
{
	struct cma_sl_map *map, *old;
	char *text;
	int ret;

	/* configfs cuts a longer write to this, and the rest would be another. */
	if (count >= SZ_4K - 1)
		return -E2BIG;
	if (memchr(buf, '\0', count))
		return -EINVAL;

	map = kzalloc(sizeof(*map), GFP_KERNEL);
	text = kmemdup_nul(buf, count, GFP_KERNEL);
	ret = map && text ? cma_sl_map_parse(map, text) : -ENOMEM;
	kfree(text);
	if (ret)
		goto out;

	map->device = device;
	map->port = port;
	mutex_lock(&cma_sl_maps_lock);
	old = cma_sl_map_find(device, port);
	if (map->count) {
		list_add(&map->list, &cma_sl_maps);
		map = NULL;
	}
	if (old)
		list_del(&old->list);
	mutex_unlock(&cma_sl_maps_lock);
	kfree(old);
out:
	kfree(map);
	return ret;
}

/*
 * Called when the address of @id has been resolved, before its owner hears of
 * that. An SL that the owner has set stays, and one that it sets later wins.
 */
void cma_sl_map_apply(struct rdma_cm_id *id, __be16 dst_port)
{
	struct rdma_id_private *id_priv =
		container_of(id, struct rdma_id_private, id);
	int sl;

	if (list_empty(&cma_sl_maps))
		return;

	mutex_lock(&cma_sl_maps_lock);
	sl = cma_sl_map_lookup(cma_sl_map_find(id->device, id->port_num),
			       be16_to_cpu(dst_port));
	mutex_unlock(&cma_sl_maps_lock);
	if (sl < 0)
		return;

	spin_lock_irq(&id_priv->lock);
	if (id_priv->state == RDMA_CM_ADDR_RESOLVED && !id_priv->sl_set) {
		WRITE_ONCE(id_priv->sl, sl);
		WRITE_ONCE(id_priv->sl_set, true);
	}
	spin_unlock_irq(&id_priv->lock);
}

void cma_sl_map_remove(struct ib_device *device)
{
	struct cma_sl_map *map, *next;

	mutex_lock(&cma_sl_maps_lock);
	list_for_each_entry_safe(map, next, &cma_sl_maps, list) {
		if (map->device == device) {
			list_del(&map->list);
			kfree(map);
		}
	}
	mutex_unlock(&cma_sl_maps_lock);
}
