// SPDX-License-Identifier: GPL-2.0

#include "spec.h"

/* The resource tracker keys QP1 by an 8-bit port, and warns on more. */
#define LAST_CAPABLE_PORT	255
#define LARGEST_NUMBER		1000000
#define LONGEST_ITEM		31

#define SPACE			" \t\r\n"
#define LETTERS			"abcdefghijklmnopqrstuvwxyz"
#define TEXT(x)			#x
#define NUMBER(x)		TEXT(x)

static const char * const kind_names[RDMASIM_KINDS] = {
	[RDMASIM_SWITCHDEV] = "switchdev",
	[RDMASIM_ETH] = "eth",
	[RDMASIM_IWARP] = "iwarp",
	[RDMASIM_ROCE] = "roce",
	[RDMASIM_IB] = "ib",
};

const char * const rdmasim_fail_names[RDMASIM_OBJECTS] = {
	[RDMASIM_QP] = "fail-qp",
	[RDMASIM_CQ] = "fail-cq",
	[RDMASIM_PD] = "fail-pd",
};

/* 0 for what is no number. A huge one comes out as LARGEST_NUMBER or more. */
static unsigned int parse_number(const char *text)
{
	unsigned int value = 0;

	if (text[strspn(text, "0123456789")])
		return 0;
	for (; *text && value < LARGEST_NUMBER; text++)
		value = value * 10 + (unsigned int)(*text - '0');
	return value;
}

/* What follows @key and @separator in @item, or NULL. */
static const char *value_of(const char *item, const char *key, char separator)
{
	size_t length = strlen(key);

	if (strncmp(item, key, length) || item[length] != separator)
		return NULL;
	return item + length + 1;
}

static const char *add_ports(struct rdmasim_spec *spec, int kind, unsigned int count)
{
	if (!count)
		return "a count of ports must be a number from 1 up";
	if (count > RDMASIM_MAX_PORTS - spec->ports)
		return "a device has at most " NUMBER(RDMASIM_MAX_PORTS) " ports";
	if (kind >= RDMASIM_IWARP && spec->ports + count > LAST_CAPABLE_PORT)
		return "an iwarp, roce or ib port cannot have a number above "
		       NUMBER(LAST_CAPABLE_PORT);

	memset(spec->kind + spec->ports, kind, count);
	spec->ports += count;
	return NULL;
}

static const char *set_name(struct rdmasim_spec *spec, const char *name)
{
	size_t length = strlen(name);

	if (!length || length > RDMASIM_MAX_NAME || !strchr(LETTERS, *name) ||
	    strspn(name, LETTERS "0123456789_") != length)
		return "a name is a letter and then a-z, 0-9 or _, at most "
		       NUMBER(RDMASIM_MAX_NAME) " in all";

	memcpy(spec->name, name, length + 1);
	return NULL;
}

static const char *parse_item(const char *item, struct rdmasim_spec *spec)
{
	const char *value;
	int i;

	for (i = 0; i < RDMASIM_KINDS; i++) {
		if (!strcmp(item, kind_names[i]))
			return add_ports(spec, i, 1);
		value = value_of(item, kind_names[i], ':');
		if (value)
			return add_ports(spec, i, parse_number(value));
	}
	for (i = 0; i < RDMASIM_OBJECTS; i++) {
		value = value_of(item, rdmasim_fail_names[i], '=');
		if (!value)
			continue;
		spec->fail_nth[i] = parse_number(value);
		if (!spec->fail_nth[i] || spec->fail_nth[i] >= LARGEST_NUMBER)
			return "a fail- option takes a number from 1 to 999999";
		return NULL;
	}
	value = value_of(item, "name", '=');
	if (value)
		return set_name(spec, value);
	if (strcmp(item, "no-kverbs"))
		return "an item is switchdev, eth, iwarp, roce or ib, each with an optional :COUNT, or no-kverbs, name=NAME, fail-qp=N, fail-cq=N or fail-pd=N";

	spec->no_kverbs = true;
	return NULL;
}

const char *rdmasim_parse_spec(const char *text, struct rdmasim_spec *spec)
{
	char item[LONGEST_ITEM + 1];
	const char *problem;
	size_t length;

	memset(spec, 0, sizeof(*spec));
	do {
		text += strspn(text, SPACE);
		length = strcspn(text, "," SPACE);
		if (length > LONGEST_ITEM)
			return "an item has at most " NUMBER(LONGEST_ITEM) " characters";
		memcpy(item, text, length);
		item[length] = '\0';
		problem = parse_item(item, spec);
		if (problem)
			return problem;

		text += length;
		text += strspn(text, SPACE);
		if (*text && *text != ',')
			return "items are separated by commas";
	} while (*text++);

	return spec->ports ? NULL : "a device needs at least one port";
}
