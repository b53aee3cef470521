/* SPDX-License-Identifier: GPL-2.0-only */
/* When and where a trigger paused a thread for a sample. */
#ifndef BRREC_RECORD_LOOKAHEAD_TRIGGER_TICK_H
#define BRREC_RECORD_LOOKAHEAD_TRIGGER_TICK_H

#include <stdbool.h>
#include <stdint.h>

struct tick {
	uint64_t time;
	uint32_t cpu;
	uint64_t period_ns; /* that it stands for */
	bool is_overdue; /* it is for earlier CPU time: the thread has hardly run since the last */
};

#endif
