/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's trace units, the IDs under which they trace, and the decoders made for them. */
#ifndef BRREC_REPORT_CORESIGHT_UNITS_H
#define BRREC_REPORT_CORESIGHT_UNITS_H

#include "report/coresight/decoder.h"

struct trace_units {
	struct coresight_info info;
	struct unit_state *states; /* one for each unit */
	bool ids_are_announced;
	struct trace_yield *yield;
};

/* `units` starts zeroed, and must be freed either way. `yield` is borrowed. */
bool trace_units_init(struct trace_units *units, const struct perf_event_header *info,
                      struct trace_yield *yield, struct error *err);

/* A HW_ID record. It may free decoders, so none may be in the middle of a stretch. */
void trace_units_announce(struct trace_units *units, uint32_t cpu, uint64_t hardware_id);

/* The decoder for a stretch, which `units` owns. */
struct trace_decoder *trace_units_decoder(struct trace_units *units,
                                          const struct trace_stretch *stretch, struct error *err);

void trace_units_free(struct trace_units *units);

#endif
