/* SPDX-License-Identifier: GPL-2.0-only */
/* --between A,B: follows which threads are after tracepoint A and before the next B. */
#ifndef BRREC_REPORT_TRACEPOINTS_BETWEEN_H
#define BRREC_REPORT_TRACEPOINTS_BETWEEN_H

#include "base/table.h"
#include "perfdata/header.h"

/* A zeroed one may be freed. */
struct between {
	ARRAY(uint8_t) roles; /* of each event */
	struct table inside;  /* of thread ids */
};

/* `text` is "A,B", with its comma. Both may be globs; each must match an event of `header`. */
bool between_init(struct between *between, const char *text, const struct perfdata_header *header,
                  struct error *err);

static inline bool between_is_ready(const struct between *between)
{
	return between->roles.count > 0;
}

/*
 * Takes every sample in time order, and says whether it lies in a span. The tracepoints that open
 * and close one do.
 */
bool between_follow(struct between *between, size_t event, uint32_t tid, bool *inside,
                    struct error *err);
/* A new thread begins outside any span, even if an earlier one with its id ended inside. */
void between_note_fork(struct between *between, const struct perf_event_header *record);

void between_free(struct between *between);

#endif
