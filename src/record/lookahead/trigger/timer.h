/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fallback trigger: the tracer looks at a thread about once a period, and interrupts it if it
 * is running and has used a period of CPU time.
 *
 * Nothing tells whether a running thread is in a system call, so that can cut one short, which
 * repair.h mends. A thread that has been caught like that is *watched*: it stops at each call for
 * as long as they are too few to matter, and is interrupted only between them.
 *
 * An interrupt takes microseconds to reach another CPU, but any call that ends meanwhile heeds it.
 * So a thread that makes many calls is hardly ever caught between them. Its user time tells how
 * many samples that has cost, and they are taken where its calls end.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_TRIGGER_TIMER_H
#define BRREC_RECORD_LOOKAHEAD_TRIGGER_TIMER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "record/lookahead/trigger/tick.h"

/* A zeroed timer is closed. */
struct poll_timer {
	bool open;
	bool running; /* when last looked at */
	bool idle;    /* it had not run between the last two looks */
	pid_t tid;
	int schedstat_fd; /* or -1, when descriptors are short */
	uint32_t cpu;
	uint64_t first_cpu_ns;
	uint64_t cpu_ns;
	uint64_t cpu_ns_at_tick; /* the last one */
	uint64_t queued_ns;      /* spent waiting for a CPU */
	uint64_t turns;          /* on a CPU */
	int64_t credit_ns;
	uint64_t user_ns;
	int64_t unsampled_ns; /* of that */
	uint64_t interrupted_at;
	int64_t watch_credit_ns; /* it is watched while this is positive */
	uint64_t last_watched_at;
};

void poll_timer_open(struct poll_timer *timer, pid_t tid);

/* If so, the caller interrupts the thread at once. */
bool poll_timer_is_due(struct poll_timer *timer, uint64_t period_ns);

/*
 * The interrupt, whose stop was noticed `now`, as a tick. Its time is when the pause began, which
 * leaves out any wait for a CPU on which to stop.
 */
struct tick poll_timer_take_tick(struct poll_timer *timer, uint64_t period_ns, uint64_t now);

/* Whether an interrupt that finds the thread at the end of a call is to be a tick. */
static inline bool poll_timer_is_behind(const struct poll_timer *timer)
{
	return timer->unsampled_ns > 0;
}

/*
 * The interrupt is no tick, as it found the thread in a system call. If that is because it had just
 * been woken and was waiting for a CPU, the sample is still owed.
 */
void poll_timer_note_miss(struct poll_timer *timer, uint64_t period_ns);

/* The interrupt found the thread in a system call. */
void poll_timer_watch(struct poll_timer *timer);

/* The thread has stopped at a system call's entry. */
void poll_timer_note_call(struct poll_timer *timer, uint64_t now);

static inline bool poll_timer_watches(const struct poll_timer *timer)
{
	return timer->open && timer->watch_credit_ns > 0;
}

/* The result is the thread's CPU time since the opening, as last seen if the thread is gone. */
uint64_t poll_timer_close(struct poll_timer *timer);

#endif
