// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"

#include <string.h>

#include "base/macros.h"

enum {
	FIRST_CAPACITY = 8
};

bool array_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
	const size_t grown = MAX(MAX(wanted, FIRST_CAPACITY), *capacity + *capacity / 2);
	void *items;

	memcpy(&items, items_address, sizeof(items));
	items = reallocarray(items, grown, item_size);
	if (!items)
		return false;
	memcpy(items_address, &items, sizeof(items));
	*capacity = grown;
	return true;
}

size_t array_bisect(const uint64_t *first_key, size_t count, size_t item_size, uint64_t value)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (first_key[middle * (item_size / sizeof(*first_key))] <= value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
