/* SPDX-License-Identifier: GPL-2.0-only */
/* All of a recording but its records: the events, and the features as undecoded bytes. */
#ifndef BRREC_PERFDATA_HEADER_H
#define BRREC_PERFDATA_HEADER_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/macros.h"
#include "perfdata/format.h"

/* How much of `attr` is written. A recording can have fields that the host's headers lack. */
#define PERFDATA_ATTR_HEAD_SIZE MIN(sizeof(struct perf_event_attr), PERFDATA_WRITTEN_ATTR_SIZE)

struct perfdata_event {
	struct perf_event_attr attr; /* in the host's byte order; zero beyond what the file had */
	char *name;                  /* owned; NULL if unknown */
	ARRAY(uint64_t) ids;
	/* The words of the attr from PERFDATA_ATTR_HEAD_SIZE on, up to the last that is not zero.
	 */
	ARRAY(uint64_t) attr_tail;
};

struct perfdata_feature {
	bool present;
	struct buffer body;
};

/* A zeroed header is empty. It owns all that it holds. */
struct perfdata_header {
	ARRAY(struct perfdata_event) events;
	struct perfdata_feature features[PERFDATA_FEATURE_COUNT];
	bool swapped; /* the feature bodies are in the other byte order */
};

/*
 * Adds an event without ids, copying `attr` and `name`, which may be NULL. The result is valid
 * until the next event is added; NULL when memory runs out.
 */
struct perfdata_event *perfdata_header_add_event(struct perfdata_header *header,
                                                 const struct perf_event_attr *attr,
                                                 const char *name);

/* The size at which the attr of `event`, or that of every event, is written without loss. */
size_t perfdata_event_attr_size(const struct perfdata_event *event);
size_t perfdata_header_attr_size(const struct perfdata_header *header);

/* Marks a feature present and returns its body, to append to. The writer checks it for failure. */
struct buffer *perfdata_header_feature(struct perfdata_header *header, unsigned id);
void perfdata_header_drop_feature(struct perfdata_header *header, unsigned id);

/* Frees what the header holds and leaves it empty. */
void perfdata_header_free(struct perfdata_header *header);

#endif
