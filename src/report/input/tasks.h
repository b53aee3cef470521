/* SPDX-License-Identifier: GPL-2.0-only */
/* The threads and address spaces of one recording, as its records change them. */
#ifndef BRREC_REPORT_INPUT_TASKS_H
#define BRREC_REPORT_INPUT_TASKS_H

#include "base/table.h"
#include "perfdata/records.h"
#include "symbols/address_space.h"

enum {
	TASKS_KEPT_AFTER_EXIT = 4096
};

struct tasks {
	struct address_spaces *spaces;
	struct table threads;
	const struct thread *last_named; /* a short cut; NULL after any change */
	char stand_in[16];               /* the name of a thread that has none */
	uint32_t
		exited[TASKS_KEPT_AFTER_EXIT]; /* a ring of thread ids: samples can trail an exit */
	uint64_t exit_count;
};

/* `objects` is borrowed. Free the tasks even after a failure. */
bool tasks_init(struct tasks *tasks, struct object_set *objects, struct error *err);

/*
 * Applies a COMM, MMAP, MMAP2, FORK or EXIT record, and ignores others. `*malformed` is set if it
 * cannot be decoded.
 */
bool tasks_apply(struct tasks *tasks, const struct perf_event_header *record, bool *malformed,
                 struct error *err);

/* A thread's name; as in perf, ":TID" if it has none. Valid until the next call on `tasks`. */
const char *tasks_name(struct tasks *tasks, uint32_t tid);

void tasks_free(struct tasks *tasks);

#endif
