/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks into a header's features. Results point into it; a malformed feature counts as absent. */
#ifndef BRREC_PERFDATA_FEATURE_DECODE_H
#define BRREC_PERFDATA_FEATURE_DECODE_H

#include "perfdata/cursor.h"
#include "perfdata/header.h"
#include "perfdata/records.h"

/* A cursor over a feature's body, which is empty if the feature is absent. */
struct cursor perfdata_feature_body(const struct perfdata_header *header, unsigned id);

/* A feature that is one string (HOSTNAME, ARCH and so on), or NULL. */
const char *perfdata_get_string(const struct perfdata_header *header, unsigned id);
/* The value of a key of CPU_PMU_CAPS, or NULL. */
const char *perfdata_get_cap(const struct perfdata_header *header, const char *key);

struct perfdata_file_id {
	uint16_t cpumode;
	const char *path;
	struct perfdata_build_id build_id; /* old files pad a short one with zeros, to 20 bytes */
};

/* Takes the next entry from a cursor over BUILD_ID. False after the last. */
bool perfdata_next_build_id(struct cursor *body, struct perfdata_file_id *file);

#endif
