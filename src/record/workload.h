/* SPDX-License-Identifier: GPL-2.0-only */
/* The command that `record` runs: forked early, held until recording is ready, and waited for. */
#ifndef BRREC_RECORD_WORKLOAD_H
#define BRREC_RECORD_WORKLOAD_H

#include <sys/types.h>

#include "base/error.h"

struct workload {
	const char *name;
	pid_t pid;
	int channel; /* releases the child and brings back a failed exec; -1 once that is settled */
	bool released;
	int exec_errno; /* why it could not be run, or 0 */
	bool ended;
	int wait_status; /* once ended */
};

/*
 * Forks a child that waits to exec `argv`. Call it before opening descriptors, starting threads or
 * changing signals or limits: the child inherits brrec's as they are now. It fails, with
 * `exec_errno` set, on a command that plainly cannot be run.
 */
bool workload_prepare(struct workload *workload, char *const *argv, bool stdout_to_stderr,
                      struct error *err);

/* Lets the child exec. It does not wait, since a traced child may stop on its way there. */
bool workload_release(struct workload *workload, struct error *err);

/*
 * Whether the exec is known to have succeeded or failed; `exec_errno` then tells which. It does not
 * block.
 */
bool workload_exec_is_settled(struct workload *workload);

/* Waits until it is. Not for a traced child. */
void workload_await_exec(struct workload *workload);

/* Fills `err` from `exec_errno`, and returns false. */
bool workload_explain_exec(const struct workload *workload, struct error *err);

/* For a tracer, whose waitpid takes the child's last status before anyone else can. */
void workload_note_end(struct workload *workload, int wait_status);

/* Whether it has ended, reaping it if so. It does not block. Not for a traced child. */
bool workload_has_ended(struct workload *workload);

/* Ends a child that was never released, without running the command. */
void workload_cancel(struct workload *workload);

#endif
