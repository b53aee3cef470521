// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/feature_encode.h"

#include <string.h>

#include "base/macros.h"
#include "perfdata/encode.h"

enum {
	STRING_UNIT = 8,
};

static void append_string(struct buffer *body, const char *text)
{
	buffer_append_u32(body, (uint32_t)ROUND_UP(strlen(text) + 1, STRING_UNIT));
	buffer_append_padded(body, text, STRING_UNIT);
}

static struct buffer *fresh_body(struct perfdata_header *header, unsigned id)
{
	perfdata_header_drop_feature(header, id);
	return perfdata_header_feature(header, id);
}

/* The body of a feature that is a counted list, with its count raised for one more item. */
static struct buffer *grown_list(struct perfdata_header *header, unsigned id)
{
	struct buffer *body = perfdata_header_feature(header, id);
	uint32_t count;

	if (body->size == 0)
		buffer_append_u32(body, 0);
	if (!body->failed) {
		memcpy(&count, body->bytes, sizeof(count));
		count++;
		memcpy(body->bytes, &count, sizeof(count));
	}
	return body;
}

void perfdata_set_string(struct perfdata_header *header, unsigned id, const char *text)
{
	append_string(fresh_body(header, id), text);
}

void perfdata_set_cpu_counts(struct perfdata_header *header, uint32_t available, uint32_t online)
{
	struct buffer *body = fresh_body(header, PERFDATA_FEATURE_NRCPUS);

	buffer_append_u32(body, available);
	buffer_append_u32(body, online);
}

void perfdata_set_command_line(struct perfdata_header *header, char *const *argv)
{
	perfdata_header_drop_feature(header, PERFDATA_FEATURE_CMDLINE);
	for (; *argv; argv++)
		append_string(grown_list(header, PERFDATA_FEATURE_CMDLINE), *argv);
}

void perfdata_append_attr(struct buffer *out, const struct perfdata_event *event, size_t size)
{
	const size_t tail_size = event->attr_tail.count * sizeof(uint64_t);
	struct perf_event_attr sized = event->attr;

	sized.size = (uint32_t)size;
	buffer_append(out, &sized, PERFDATA_ATTR_HEAD_SIZE);
	buffer_append(out, event->attr_tail.items, tail_size);
	buffer_append_zeros(out, size - PERFDATA_ATTR_HEAD_SIZE - tail_size);
}

void perfdata_describe_events(struct perfdata_header *header)
{
	struct buffer *body = fresh_body(header, PERFDATA_FEATURE_EVENT_DESC);
	const size_t attr_size = perfdata_header_attr_size(header);

	buffer_append_u32(body, (uint32_t)header->events.count);
	buffer_append_u32(body, (uint32_t)attr_size);
	array_for_each(event, &header->events) {
		perfdata_append_attr(body, event, attr_size);
		buffer_append_u32(body, (uint32_t)event->ids.count);
		append_string(body, event->name ? event->name : "unknown");
		buffer_append(body, event->ids.items, event->ids.count * sizeof(uint64_t));
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			fresh_body(header, PERFDATA_FEATURE_BRANCH_STACK);
	}
}

void perfdata_add_cap(struct perfdata_header *header, const char *key, const char *value)
{
	struct buffer *body = grown_list(header, PERFDATA_FEATURE_CPU_PMU_CAPS);

	append_string(body, key);
	append_string(body, value);
}

void perfdata_add_pmu(struct perfdata_header *header, uint32_t type, const char *name)
{
	struct buffer *body = grown_list(header, PERFDATA_FEATURE_PMU_MAPPINGS);

	buffer_append_u32(body, type);
	append_string(body, name);
}

void perfdata_add_build_id(struct perfdata_header *header, uint16_t cpumode, const char *path,
                           const struct perfdata_build_id *id)
{
	perfdata_encode_build_id(perfdata_header_feature(header, PERFDATA_FEATURE_BUILD_ID),
	                         cpumode, path, id);
}
