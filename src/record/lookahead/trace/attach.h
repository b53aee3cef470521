/* SPDX-License-Identifier: GPL-2.0-only */
/* The beginning and the end of tracing. Neither stops a thread that signals do not stop anyway. */
#ifndef BRREC_RECORD_LOOKAHEAD_TRACE_ATTACH_H
#define BRREC_RECORD_LOOKAHEAD_TRACE_ATTACH_H

#include "record/lookahead/trace/tracees.h"

/* Whether the thread is gone, or a zombie. */
bool attach_has_ended(pid_t tid);

/* Seizes the command or, without one, the target. */
bool attach_all(struct tracees *tracees, const struct record_target *target, struct error *err);

/*
 * Brings every thread to where it can do without the tracer, and forgets it. If the command ends
 * meanwhile, `command_status` is set as by waitpid.
 */
void attach_release_all(struct tracees *tracees, int *command_status);

#endif
