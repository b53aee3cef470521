/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The preferred trigger: a task-clock event that sends its thread SIGSTOP, with si_code POLL_IN,
 * whenever a period of CPU time ends in user mode. So it never interrupts a system call, and no
 * signal mask holds it off. The tracer swallows the signal.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_TRIGGER_TASK_CLOCK_H
#define BRREC_RECORD_LOOKAHEAD_TRIGGER_TASK_CLOCK_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "record/lookahead/trigger/tick.h"

/* A zeroed task clock is closed. */
struct task_clock {
	bool open;
	bool rearmed;
	int fd;
	uint64_t first_period_ns;
	struct perf_event_mmap_page *ring; /* tells when and where each tick fell; may be NULL */
	uint64_t ring_head;
};

/* Whether this user may open one. Returns 0 or an errno value. */
int task_clock_try(void);

/* The descriptor is `lowest_fd` or above (see kill_guard.h). It sets errno. */
bool task_clock_open(struct task_clock *clock, pid_t tid, uint64_t first_period_ns, int lowest_fd);

/* When and where the thread was last ticked, if that is known. */
bool task_clock_read_tick(struct task_clock *clock, struct tick *tick);

/* Begins a new period now. */
void task_clock_set_period(struct task_clock *clock, uint64_t period_ns);

/*
 * Sets the time to the next tick while the thread is paused at one, and tells whether that one
 * counts. The first does not if it only came because an earlier expiry fell in the kernel.
 */
bool task_clock_rearm(struct task_clock *clock, uint64_t period_ns);

/* No tick is sent once it returns. The result is the thread's CPU time since the opening. */
uint64_t task_clock_close(struct task_clock *clock);

#endif
