/* SPDX-License-Identifier: GPL-2.0-only */
/* CoreSight's AUXTRACE_INFO record: the registers of each CPU's trace unit, for the decoder. */
#ifndef BRREC_PERFDATA_CORESIGHT_INFO_H
#define BRREC_PERFDATA_CORESIGHT_INFO_H

#include "base/array.h"
#include "base/buffer.h"
#include "perfdata/format.h"

enum coresight_kind {
	CORESIGHT_ETM3, /* PTM too: its ETMIDR tells */
	CORESIGHT_ETM4,
	CORESIGHT_ETE,
};

/* A unit's registers, in the record's order. */
enum coresight_register {
	CORESIGHT_CONFIG, /* ETMCR or TRCCONFIGR */
	CORESIGHT_TRACE_ID,

	CORESIGHT_ETM3_CCER,
	CORESIGHT_ETM3_IDR,
	CORESIGHT_ETM3_REGISTERS,

	CORESIGHT_IDR0 = CORESIGHT_TRACE_ID + 1,
	CORESIGHT_IDR1,
	CORESIGHT_IDR2,
	CORESIGHT_IDR8,
	CORESIGHT_AUTHSTATUS,
	CORESIGHT_ETM4_REGISTERS,

	CORESIGHT_DEVARCH = CORESIGHT_ETM4_REGISTERS,
	CORESIGHT_ETE_REGISTERS,
};

/* Bits of CORESIGHT_CONFIG. */
enum {
	ETMCR_BRANCH_BROADCAST = 1 << 8,
	ETMCR_CYCLE_COUNT = 1 << 12,
	ETMCR_TIMESTAMP = 1 << 28,
	ETMCR_RETURN_STACK = 1 << 29,
	TRCCONFIGR_BRANCH_BROADCAST = 1 << 3,
	TRCCONFIGR_CYCLE_COUNT = 1 << 4,
	TRCCONFIGR_CONTEXT_ID = 1 << 6,
	TRCCONFIGR_VMID = 1 << 7,
	TRCCONFIGR_TIMESTAMP = 1 << 11,
	TRCCONFIGR_RETURN_STACK = 1 << 12,
	TRCCONFIGR_VMID_IS_CONTEXT_ID = 1 << 15,
};

struct coresight_unit {
	enum coresight_kind kind;
	uint32_t cpu;
	uint32_t registers[CORESIGHT_ETE_REGISTERS];
};

struct coresight_info {
	uint64_t version; /* 0 to 2 */
	uint32_t pmu_type;
	ARRAY(struct coresight_unit) units;
};

/* `info` starts zeroed, and must be freed either way. On success it has at least one unit. */
bool coresight_info_decode(struct coresight_info *info, const struct perf_event_header *record,
                           struct error *err);
/* Appends the record. Too many units for one record mark the buffer failed. */
void coresight_info_encode(struct buffer *out, const struct coresight_info *info);
void coresight_info_free(struct coresight_info *info);

/* The ID under which a CPU traces, unless the kernel announces another in a HW_ID record. */
static inline uint32_t coresight_default_trace_id(uint32_t cpu)
{
	return 0x10 + 2 * cpu;
}

#endif
