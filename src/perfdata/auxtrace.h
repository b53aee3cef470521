/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records around a hardware trace. The kernel writes the trace into a ring of its own, and an
 * AUX record for each stretch without a break. The recorder copies that ring into AUXTRACE records.
 * Both count offsets from the ring's first byte ever.
 */
#ifndef BRREC_PERFDATA_AUXTRACE_H
#define BRREC_PERFDATA_AUXTRACE_H

#include <stdbool.h>

#include "perfdata/format.h"

/* What an AUXTRACE_INFO record begins with. */
enum auxtrace_type {
	AUXTRACE_UNKNOWN,
	AUXTRACE_INTEL_PT,
	AUXTRACE_INTEL_BTS,
	AUXTRACE_CORESIGHT,
	AUXTRACE_ARM_SPE,
	AUXTRACE_S390_CPUMSF,
	AUXTRACE_HISI_PTT,
};

/* Spelled out because the host's headers may predate them. */
enum {
	AUXTRACE_RECORD_HW_ID = 21,
	AUXTRACE_FLAG_UNFORMATTED = 0x100, /* of an AUX record: CoreSight without frames */
};

/* The flags of an AUX record that mean that trace was lost. */
#define AUXTRACE_FLAGS_LOSS                                                                        \
	((uint64_t)(PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION))
#define AUXTRACE_ANY UINT32_MAX /* as `cpu` or `tid` */

struct auxtrace_record {
	struct perf_event_header header;
	uint64_t size; /* of the payload, padded to 8 bytes */
	uint64_t offset;
	uint64_t reference; /* any number that is unique to the record */
	uint32_t ring;
	uint32_t tid;
	uint32_t cpu;
	uint32_t reserved;
};

/* An AUX record, without its trailer. */
struct aux_record {
	struct perf_event_header header;
	uint64_t offset;
	uint64_t size;
	uint64_t flags;
};

/* The type of an AUXTRACE_INFO record. */
enum auxtrace_type auxtrace_info_type(const struct perf_event_header *record);

/* "Intel PT" and so on. */
const char *auxtrace_type_name(enum auxtrace_type type);
/* The value of `perf inject --itrace` that makes branch stacks of such a trace, or NULL. */
const char *auxtrace_type_itrace(enum auxtrace_type type);

#endif
