/* SPDX-License-Identifier: GPL-2.0-only */
/* What pauses each sampled thread, and when. */
#ifndef BRREC_RECORD_LOOKAHEAD_TRIGGER_TRIGGERS_H
#define BRREC_RECORD_LOOKAHEAD_TRIGGER_TRIGGERS_H

#include "record/lookahead/support.h"
#include "record/lookahead/trace/tracees.h"
#include "record/lookahead/trigger/governor.h"
#include "record/lookahead/trigger/task_clock.h"
#include "record/lookahead/trigger/timer.h"

/* One thread's. A zeroed one is closed. */
struct trigger {
	struct tracee *thread;
	LIST_ENTRY(trigger) others; /* that are open, and of its kind */
	/* At most one of these two is open. */
	struct task_clock clock;
	struct poll_timer timer;
	bool polled;        /* the timer has interrupted the thread, which has not yet stopped */
	uint64_t period_ns; /* that its next sample stands for */
};

struct triggers {
	struct tracees *tracees;
	enum lookahead_trigger kind;
	notice_fn *notice;
	bool told_of_fallback;
	struct governor governor;
	LIST_HEAD(, trigger) clocks;
	LIST_HEAD(, trigger) timers;
	uint64_t spread_period_ns; /* that every task clock was last given */
	uint64_t next_poll;
	bool has_just_resumed; /* a thread that a poll stopped */
	size_t polls;
	size_t idle_timers;  /* at the last poll */
	uint64_t running_ns; /* of the threads whose triggers have been closed */
};

/* Opens or closes a thread's trigger as the state of it, its process and the tracing asks. */
void triggers_update(struct triggers *triggers, struct trigger *trigger, struct tracee *thread);
void triggers_close(struct triggers *triggers, struct trigger *trigger);

/* Interrupts the threads that are due, and returns when to call again. */
uint64_t triggers_run(struct triggers *triggers);

/*
 * Call it at each of the thread's stops. True if a sample is due, and then `tick` says when and
 * where, and the next tick is set.
 */
bool triggers_note_stop(struct triggers *triggers, struct trigger *trigger, const struct stop *stop,
                        struct tick *tick);

#endif
