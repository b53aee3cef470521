// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/auxtrace.h"

#include "base/macros.h"
#include "perfdata/decode.h"

static const struct {
	const char *name;
	const char *itrace;
} types[] = {
	[AUXTRACE_UNKNOWN] = {"unknown hardware", NULL},
	[AUXTRACE_INTEL_PT] = {"Intel PT", "i1000il64"},
	[AUXTRACE_INTEL_BTS] = {"Intel BTS", NULL},
	[AUXTRACE_CORESIGHT] = {"CoreSight", "i1000il64"},
	[AUXTRACE_ARM_SPE] = {"Arm SPE", "bl"},
	[AUXTRACE_S390_CPUMSF] = {"s390 CPU-MF", NULL},
	[AUXTRACE_HISI_PTT] = {"HiSilicon PTT", NULL},
};

enum auxtrace_type auxtrace_info_type(const struct perf_event_header *record)
{
	struct cursor body = perfdata_record_body(record);
	const uint32_t type = cursor_u32(&body);

	return type < COUNT_OF(types) ? (enum auxtrace_type)type : AUXTRACE_UNKNOWN;
}

const char *auxtrace_type_name(enum auxtrace_type type)
{
	return types[type].name;
}

const char *auxtrace_type_itrace(enum auxtrace_type type)
{
	return types[type].itrace;
}
