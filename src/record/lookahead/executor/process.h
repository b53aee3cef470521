/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a traced process's handle, and access to its threads' state. */
#ifndef BRREC_RECORD_LOOKAHEAD_EXECUTOR_PROCESS_H
#define BRREC_RECORD_LOOKAHEAD_EXECUTOR_PROCESS_H

#include <sys/uio.h>

#include "base/array.h"
#include "record/lookahead/executor/executor.h"

struct address_range {
	uint64_t start;
	uint64_t end;
};

struct executor_process {
	int memory_fd; /* or -1 */
	bool needs_memory_fd;
	ARRAY(struct address_range) constant; /* sorted and disjoint */
	uint64_t stamp; /* marks what is kept of the constant ranges; a new one drops it all */
	uint32_t runs_under_stamp;
};

/* A number that is not 0 and was never given before. */
uint64_t stamp_new(void);

void process_begin_run(struct executor_process *process);
bool process_is_constant(const struct executor_process *process, uint64_t address);
/* Reads the pieces one after another into `buffer`, up to the first unreadable byte. */
size_t process_read_pieces(struct executor_process *process, pid_t tid, const struct iovec *pieces,
                           size_t count, void *buffer);

/* The state components that translated code may use; 0 if this CPU has no XSAVE. */
uint32_t xstate_usable_mask(void);
/* Gives it the vector state of a new thread, which is static. */
void xstate_make_initial(struct executor_thread *thread);
/* Fills an XSTATE_SIZE area so that it can be loaded under that mask. */
bool xstate_fetch(const struct executor_thread *thread, uint32_t mask, uint8_t *area);

#endif
