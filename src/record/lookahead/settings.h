/* SPDX-License-Identifier: GPL-2.0-only */
/* The options as look-ahead understands them. */
#ifndef BRREC_RECORD_LOOKAHEAD_SETTINGS_H
#define BRREC_RECORD_LOOKAHEAD_SETTINGS_H

#include <linux/perf_event.h>

#include "base/clock.h"
#include "record/options.h"

#define LOOKAHEAD_HIGHEST_FREQUENCY 20000
#define LOOKAHEAD_SHORTEST_PERIOD_NS (NS_PER_SECOND / LOOKAHEAD_HIGHEST_FREQUENCY)

struct lookahead_settings {
	uint64_t filter;
	uint32_t depth;
	uint64_t period_ns;          /* of CPU time, before the budget lengthens it */
	double budget;               /* the share of time that may be spent paused; 0 for any */
	struct perf_event_attr attr; /* of the event that the stacks are written under */
};

/* That event's id: far beyond any that the kernel gives out. */
#define LOOKAHEAD_EVENT_ID (UINT64_C(1) << 56)

/* Refuses, with the reason, what look-ahead cannot do. Events are not looked at. */
bool lookahead_settings_init(struct lookahead_settings *settings,
                             const struct record_options *options, struct error *err);

#endif
