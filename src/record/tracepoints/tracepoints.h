/* SPDX-License-Identifier: GPL-2.0-only */
/* This machine's tracepoints, as tracefs describes them. brrec never mounts or changes it. */
#ifndef BRREC_RECORD_TRACEPOINTS_TRACEPOINTS_H
#define BRREC_RECORD_TRACEPOINTS_TRACEPOINTS_H

#include "base/array.h"
#include "base/error.h"
#include "perfdata/header.h"

struct tracepoint {
	char *name;  /* "subsystem:name"; owned */
	uint64_t id; /* the `config` of a PERF_TYPE_TRACEPOINT event */
};

/* A zeroed list is empty. */
struct tracepoint_list {
	ARRAY(struct tracepoint) found;
};

/*
 * Appends, sorted by name, the tracepoints that match "subsystem:name", in which either part may be
 * a glob. It fails, with the fix, if there is none or tracefs cannot be read. The list must be
 * freed either way.
 */
bool tracepoints_find(const char *pattern, struct tracepoint_list *list, struct error *err);
void tracepoint_list_free(struct tracepoint_list *list);

/*
 * Sets the TRACING_DATA feature for the header's tracepoint events, if it has any. Their names
 * begin with "subsystem:name".
 */
bool tracepoints_describe(struct perfdata_header *header, struct error *err);

#endif
