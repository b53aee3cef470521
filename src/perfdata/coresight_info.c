// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/coresight_info.h"

#include <inttypes.h>

#include "base/macros.h"
#include "perfdata/auxtrace.h"
#include "perfdata/decode.h"
#include "perfdata/encode.h"

enum {
	LAST_VERSION = 2, /* 1 added a count of registers; 2 says that trace IDs may be announced */
};

static const struct {
	uint64_t magic;
	size_t registers;
} kinds[] = {
	[CORESIGHT_ETM3] = {UINT64_C(0x3030303030303030), CORESIGHT_ETM3_REGISTERS},
	[CORESIGHT_ETM4] = {UINT64_C(0x4040404040404040), CORESIGHT_ETM4_REGISTERS},
	[CORESIGHT_ETE] = {UINT64_C(0x5050505050505050), CORESIGHT_ETE_REGISTERS},
};

static bool fail_cut_short(struct error *err)
{
	return error_set(err, "the CoreSight metadata is cut short");
}

static bool decode_unit(struct cursor *body, uint64_t version, struct coresight_unit *unit,
                        struct error *err)
{
	const uint64_t magic = cursor_u64(body);
	size_t kind = 0;

	unit->cpu = (uint32_t)cursor_u64(body);
	if (body->failed)
		return fail_cut_short(err);
	while (kind < COUNT_OF(kinds) && kinds[kind].magic != magic)
		kind++;
	if (kind == COUNT_OF(kinds))
		return error_set(err, "CPU %u has an unknown kind of trace unit, %#" PRIx64,
		                 unit->cpu, magic);
	unit->kind = (enum coresight_kind)kind;

	const size_t known = kinds[kind].registers;
	const uint64_t count = version == 0 ? known : cursor_u64(body);
	if (count < known)
		return fail_cut_short(err);
	for (size_t i = 0; i < known; i++)
		unit->registers[i] = (uint32_t)cursor_u64(body);
	cursor_take(body, count - known, sizeof(uint64_t));
	return !body->failed || fail_cut_short(err);
}

bool coresight_info_decode(struct coresight_info *info, const struct perf_event_header *record,
                           struct error *err)
{
	struct cursor body = perfdata_record_body(record);

	cursor_u64(&body); /* the type */
	info->version = cursor_u64(&body);
	const uint64_t pmu_and_count = cursor_u64(&body);
	cursor_u64(&body); /* snapshot mode, which each AUX record tells too */
	if (body.failed || (uint32_t)pmu_and_count == 0)
		return fail_cut_short(err);
	if (info->version > LAST_VERSION)
		return error_set(err,
		                 "the CoreSight metadata has version %" PRIu64
		                 ", and brrec knows 0 to %d",
		                 info->version, LAST_VERSION);
	info->pmu_type = (uint32_t)(pmu_and_count >> 32);
	while (info->units.count < (uint32_t)pmu_and_count) {
		struct coresight_unit unit = {0};

		if (!decode_unit(&body, info->version, &unit, err))
			return false;
		if (!array_push(&info->units, unit))
			return error_no_memory(err);
	}
	return true;
}

void coresight_info_encode(struct buffer *out, const struct coresight_info *info)
{
	const size_t start = perfdata_record_begin(out, PERFDATA_RECORD_AUXTRACE_INFO, 0);

	buffer_append_u32(out, AUXTRACE_CORESIGHT);
	buffer_append_u32(out, 0);
	buffer_append_u64(out, info->version);
	buffer_append_u64(out, (uint64_t)info->pmu_type << 32 | info->units.count);
	buffer_append_u64(out, 0);
	array_for_each(unit, &info->units) {
		const size_t count = kinds[unit->kind].registers;

		buffer_append_u64(out, kinds[unit->kind].magic);
		buffer_append_u64(out, unit->cpu);
		if (info->version > 0)
			buffer_append_u64(out, count);
		for (size_t i = 0; i < count; i++)
			buffer_append_u64(out, unit->registers[i]);
	}
	perfdata_record_end(out, start);
}

void coresight_info_free(struct coresight_info *info)
{
	array_free(&info->units);
}
