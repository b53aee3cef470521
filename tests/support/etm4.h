/* SPDX-License-Identifier: GPL-2.0-only */
/* A model of an ETMv4 or ETE trace unit, watching support/arm64.h run a program. */
#ifndef BRREC_TESTS_ETM4_H
#define BRREC_TESTS_ETM4_H

#include <stdio.h>

#include "perfdata/coresight_info.h"
#include "support/arm64.h"

/* Counts are of instructions; 0 means never. */
struct etm4_options {
	bool ete;
	bool return_stack;
	uint64_t sync_every;
	uint64_t interrupt_every;
	unsigned exception;   /* the number of those interrupts */
	uint64_t vector;      /* where exceptions go; 0 if the kernel is not traced */
	uint64_t overflow_at; /* the next 50 are lost */
	uint32_t tid;
};

/* Appends the trace of a whole run, and lists its branches in `truth`, if that is not NULL. */
void etm4_trace(struct arm64 *cpu, const struct etm4_options *options, struct buffer *trace,
                FILE *truth);

/* The registers of such a unit. */
struct coresight_unit etm4_unit(const struct etm4_options *options, uint32_t cpu);

enum {
	CORESIGHT_FRAME_DATA = 14,
};

/* Appends one frame with up to CORESIGHT_FRAME_DATA bytes of `trace` from `start` on. */
void coresight_frame(struct buffer *out, uint32_t trace_id, const struct buffer *trace,
                     size_t start);

#endif
