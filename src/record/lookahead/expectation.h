/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When a thread's next tick will come. Its clock is CPU time, so that is known only for a thread
 * that neither sleeps nor waits for a CPU, and its last ticks tell whether it is one.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_EXPECTATION_H
#define BRREC_RECORD_LOOKAHEAD_EXPECTATION_H

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

/* A tick that comes no later than this is on time. */
#define EXPECTATION_GRACE_NS (150 * NS_PER_US)

/* A zeroed one expects nothing. */
struct expectation {
	uint64_t due_at;
	unsigned trust; /* how many late ticks it would take to end it */
};

/* The thread ticked at `time`, and will again at `next_due_at` if it keeps running. */
void expectation_note_tick(struct expectation *expectation, uint64_t time, uint64_t next_due_at);

/* Whether a tick is likely to come at `due_at`, and that is still to come. */
bool expectation_holds(const struct expectation *expectation, uint64_t now);

#endif
