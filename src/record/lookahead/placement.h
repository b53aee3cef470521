/* SPDX-License-Identifier: GPL-2.0-only */
/* Where and how urgently the tracer's own thread runs. All of it is only a wish to the kernel. */
#ifndef BRREC_RECORD_LOOKAHEAD_PLACEMENT_H
#define BRREC_RECORD_LOOKAHEAD_PLACEMENT_H

#include <sched.h>

struct placement {
	cpu_set_t allowed;
	int cpu; /* to which the thread is bound, or -1 */
};

/* Asks that the calling thread run as soon as it wakes, since a paused thread is waiting for it. */
void placement_init(struct placement *placement);

/* Binds the calling thread to the CPU that the next pause is likely to leave idle; -1 unbinds. */
void placement_follow(struct placement *placement, int cpu);

#endif
