/* SPDX-License-Identifier: GPL-2.0-only */
/* Names what a wait has reported, does what every mode needs, and hands the stop to the mode. */
#ifndef BRREC_RECORD_LOOKAHEAD_TRACE_STOPS_H
#define BRREC_RECORD_LOOKAHEAD_TRACE_STOPS_H

#include "record/lookahead/trace/tracees.h"

/* `status` is as from waitpid. The thread is known not to have stopped before `not_before`. */
void stops_handle(struct tracees *tracees, pid_t tid, int status, uint64_t not_before);

/* Interrupts the restarted waits whose time is up, and returns when to call again. */
uint64_t stops_end_overdue_waits(struct tracees *tracees);

/* Whether the thread has just had a signal that it ignores. */
bool stops_is_pestered(const struct tracee *thread, uint64_t now);

#endif
