/* SPDX-License-Identifier: GPL-2.0-only */
/* A stopped child whose code, data and registers a test sets at will, and an executor. x86-64. */
#ifndef BRREC_TESTS_SANDBOX_H
#define BRREC_TESTS_SANDBOX_H

#include "support/tracee.h"

#define SANDBOX_PAGE ((size_t)4096)
#define SANDBOX_SIZE (2 * SANDBOX_PAGE)
#define SANDBOX_DEPTH 64

struct sandbox {
	pid_t pid;
	/* Shared with the child, below 2 GiB, each SANDBOX_SIZE bytes between guard pages. */
	uint8_t *code;
	uint8_t *data;
	struct executor *executor;
	struct executor_process *process;
	struct executor_thread thread; /* at the start of the code, with rsp inside the data */
	struct branch_entry entries[SANDBOX_DEPTH];
};

/* Fails the test if it cannot. */
void sandbox_open(struct sandbox *sandbox);
void sandbox_close(struct sandbox *sandbox);
/* Gives the child `thread.regs`, and runs the executor from there. */
struct executor_result sandbox_run(struct sandbox *sandbox, size_t depth);

#endif
