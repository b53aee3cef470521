/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts features into a header. Lack of memory marks the body failed, which the writer reports. */
#ifndef BRREC_PERFDATA_FEATURE_ENCODE_H
#define BRREC_PERFDATA_FEATURE_ENCODE_H

#include "perfdata/header.h"
#include "perfdata/records.h"

/* Sets a feature that is one string: HOSTNAME, ARCH and so on. */
void perfdata_set_string(struct perfdata_header *header, unsigned id, const char *text);
void perfdata_set_cpu_counts(struct perfdata_header *header, uint32_t available, uint32_t online);
/* `argv` ends with NULL. */
void perfdata_set_command_line(struct perfdata_header *header, char *const *argv);
/* Sets EVENT_DESC from the header's events, and BRANCH_STACK if one of them has stacks. */
void perfdata_describe_events(struct perfdata_header *header);

/* Adds a key to CPU_PMU_CAPS. */
void perfdata_add_cap(struct perfdata_header *header, const char *key, const char *value);
/* Adds a PMU to PMU_MAPPINGS. */
void perfdata_add_pmu(struct perfdata_header *header, uint32_t type, const char *name);
/* Adds a file to BUILD_ID. `cpumode` is PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL. */
void perfdata_add_build_id(struct perfdata_header *header, uint16_t cpumode, const char *path,
                           const struct perfdata_build_id *id);

/* Appends an attr of `size` bytes, which is at least perfdata_event_attr_size(). */
void perfdata_append_attr(struct buffer *out, const struct perfdata_event *event, size_t size);

#endif
