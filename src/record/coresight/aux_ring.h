/* SPDX-License-Identifier: GPL-2.0-only */
/* The ring into which the kernel puts a hardware trace. It hangs off an event's ordinary ring. */
#ifndef BRREC_RECORD_CORESIGHT_AUX_RING_H
#define BRREC_RECORD_CORESIGHT_AUX_RING_H

#include "base/buffer.h"
#include "perfdata/auxtrace.h"

struct aux_ring {
	struct perf_event_mmap_page *control; /* of the ordinary ring */
	int fd;                               /* of the event that owns that */
	uint32_t cpu;
	uint32_t tid;
	uint8_t *bytes; /* NULL unless mapped */
	size_t size;
};

/* `size` is a power of two, and at least a page. Returns 0 or an errno value. */
int aux_ring_map(struct aux_ring *ring, size_t size);
void aux_ring_unmap(struct aux_ring *ring);

/*
 * Moves what the ring holds to `payload`, in place of what that held, and fills the record for it,
 * all but its `ring`. False if there is nothing, or if `payload` has failed.
 */
bool aux_ring_take(struct aux_ring *ring, struct auxtrace_record *record, struct buffer *payload);

#endif
