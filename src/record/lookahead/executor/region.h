/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory that fills from its start, and is faulted in early so that pauses take no faults. */
#ifndef BRREC_RECORD_LOOKAHEAD_EXECUTOR_REGION_H
#define BRREC_RECORD_LOOKAHEAD_EXECUTOR_REGION_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct region {
	uint8_t *bytes;
	const uint8_t *executable; /* the same memory at another address, in a region for code */
	size_t size;
	size_t warm; /* this much is faulted in */
};

/* Zeroed memory between inaccessible pages. */
bool region_map(struct region *region, size_t size, struct error *err);
/* Memory mapped twice, so that code is written without mprotect and no mapping is both W and X. */
bool region_map_code(struct region *region, size_t size, struct error *err);
/* Does nothing to a zeroed region. */
void region_unmap(struct region *region);
/* Faults in the first `size` bytes, or all there are. */
void region_warm(struct region *region, size_t size);

/* The width of a virtual address on this machine: 48, or 57 with five levels of page tables. */
int region_address_bits(void);

#endif
