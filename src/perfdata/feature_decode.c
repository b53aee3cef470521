// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/feature_decode.h"

#include "base/macros.h"

struct cursor perfdata_feature_body(const struct perfdata_header *header, unsigned id)
{
	const struct buffer *body = &header->features[id].body;

	return cursor_over(body->bytes, body->size);
}

const char *perfdata_get_string(const struct perfdata_header *header, unsigned id)
{
	struct cursor body = perfdata_feature_body(header, id);
	const char *text = cursor_string(&body);

	return text[0] != '\0' ? text : NULL;
}

const char *perfdata_get_cap(const struct perfdata_header *header, const char *key)
{
	struct cursor body = perfdata_feature_body(header, PERFDATA_FEATURE_CPU_PMU_CAPS);

	for (uint32_t left = cursor_u32(&body); left > 0 && !body.failed; left--) {
		const char *name = cursor_string(&body);
		const char *value = cursor_string(&body);

		if (!body.failed && strcmp(name, key) == 0)
			return value;
	}
	return NULL;
}

bool perfdata_next_build_id(struct cursor *body, struct perfdata_file_id *file)
{
	struct {
		struct perf_event_header header;
		uint32_t pid;
		uint8_t id[PERFDATA_BUILD_ID_SIZE];
		uint8_t id_size;
		uint8_t reserved[3];
	} entry;
	const void *bytes = cursor_take(body, 1, sizeof(entry));

	if (!bytes)
		return false;
	memcpy(&entry, bytes, sizeof(entry));
	if (entry.header.size < sizeof(entry))
		return false;
	*file = (struct perfdata_file_id){
		.cpumode = entry.header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.path = cursor_text(body, entry.header.size - sizeof(entry)),
		.build_id.size = entry.header.misc & PERFDATA_MISC_BUILD_ID_HAS_SIZE
	                                 ? MIN(entry.id_size, PERFDATA_BUILD_ID_SIZE)
	                                 : PERFDATA_BUILD_ID_SIZE,
	};
	memcpy(file->build_id.bytes, entry.id, file->build_id.size);
	return !body->failed;
}
