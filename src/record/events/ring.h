/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a ring that libperf has mapped. libperf's own reader is not used: it hands out one record
 * at a time, and copies only 4 KiB of one that wraps.
 */
#ifndef BRREC_RECORD_EVENTS_RING_H
#define BRREC_RECORD_EVENTS_RING_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Takes whole records, aligned to 8 bytes, which are gone when it returns. */
typedef bool ring_output_fn(void *context, const void *records, size_t size, struct error *err);

/* One serves any number of rings. */
struct ring_reader {
	ring_output_fn *output;
	void *context;
	/* A record that wraps, in one piece. */
	uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

/* Passes on what the ring holds now, in runs, and gives each run's room back to the kernel. */
bool ring_drain(struct ring_reader *reader, struct perf_event_mmap_page *control,
                struct error *err);

#endif
