/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records that the kernel would have written for what already runs, made from /proc. None of
 * this needs perf_event_open. Lack of memory marks the buffer failed.
 */
#ifndef BRREC_RECORD_EVENTS_SYNTHESIS_H
#define BRREC_RECORD_EVENTS_SYNTHESIS_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "perfdata/records.h"

struct synthesis {
	struct buffer *out;
	const struct perf_event_attr *attr; /* of the event that the records belong to */
	uint64_t id;                        /* one of that event's */
	uint64_t time;                      /* 0 for "before everything" */
	const char *root;                   /* stands before /proc and /sys; NULL but in tests */
};

/* These three set errno and return false if the task is gone or may not be read. */

/* FORK and COMM of one thread. */
bool synthesis_add_thread(const struct synthesis *synthesis, pid_t pid, pid_t tid);
/* MMAP2 of each executable mapping. */
bool synthesis_add_mappings(const struct synthesis *synthesis, pid_t pid);
/* Both, for all the threads of a process. */
bool synthesis_add_process(const struct synthesis *synthesis, pid_t pid);

/* Fills in what one line of /proc/PID/maps tells. The path points into the line. */
bool synthesis_parse_mapping(char *line, struct perfdata_mmap *map);

/* MMAP2 of the kernel and its modules. False if their addresses are hidden from this user. */
bool synthesis_add_kernel(const struct synthesis *synthesis);

#endif
