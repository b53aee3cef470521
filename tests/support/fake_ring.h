/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf ring in ordinary memory, filled as the kernel fills one. */
#ifndef BRREC_TESTS_FAKE_RING_H
#define BRREC_TESTS_FAKE_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

/* `capacity` is a power of two. The caller frees the result. */
static inline struct perf_event_mmap_page *fake_ring_new(size_t capacity)
{
	struct perf_event_mmap_page *ring = calloc(1, sizeof(*ring) + capacity);

	if (!ring)
		abort();
	ring->data_offset = sizeof(*ring);
	ring->data_size = capacity;
	return ring;
}

/* False if there is no room. */
static inline bool fake_ring_put(struct perf_event_mmap_page *ring, const void *record, size_t size)
{
	char *data = (char *)ring + ring->data_offset;
	const size_t offset = ring->data_head & (ring->data_size - 1);
	const size_t first = MIN(size, ring->data_size - offset);

	if (ring->data_head - ring->data_tail + size > ring->data_size)
		return false;
	memcpy(data + offset, record, first);
	memcpy(data, (const char *)record + first, size - first);
	ring->data_head += size;
	return true;
}

#endif
