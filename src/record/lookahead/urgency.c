// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/urgency.h"

#include <sched.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define URGENCY 10 /* steps of niceness ahead of the program, where that is allowed */
#define SLICE_NS (500 * NS_PER_US)

/* The kernel's struct sched_attr, which few C libraries declare. */
struct scheduling {
	uint32_t size;
	uint32_t policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime_ns;
	uint64_t deadline_ns;
	uint64_t period_ns;
};

void urgency_raise(void)
{
	struct scheduling scheduling;

	(void)setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - URGENCY);
	/* Since Linux 6.12 a short slice lets any user's thread preempt when it wakes. */
	if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof(scheduling), 0) == 0 &&
	    scheduling.policy == SCHED_OTHER) {
		scheduling.runtime_ns = SLICE_NS;
		(void)syscall(SYS_sched_setattr, 0, &scheduling, 0);
	}
}
