// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/header.h"

#include <string.h>

struct perfdata_event *perfdata_header_add_event(struct perfdata_header *header,
                                                 const struct perf_event_attr *attr,
                                                 const char *name)
{
	const struct perfdata_event event = {.attr = *attr, .name = name ? strdup(name) : NULL};

	if ((name && !event.name) || !array_push(&header->events, event)) {
		free(event.name);
		return NULL;
	}
	return &header->events.items[header->events.count - 1];
}

size_t perfdata_event_attr_size(const struct perfdata_event *event)
{
	return MAX(PERFDATA_ATTR_HEAD_SIZE + event->attr_tail.count * sizeof(uint64_t),
	           PERFDATA_WRITTEN_ATTR_SIZE);
}

size_t perfdata_header_attr_size(const struct perfdata_header *header)
{
	size_t size = PERFDATA_WRITTEN_ATTR_SIZE;

	array_for_each(event, &header->events)
		size = MAX(size, perfdata_event_attr_size(event));
	return size;
}

struct buffer *perfdata_header_feature(struct perfdata_header *header, unsigned id)
{
	header->features[id].present = true;
	return &header->features[id].body;
}

void perfdata_header_drop_feature(struct perfdata_header *header, unsigned id)
{
	header->features[id].present = false;
	buffer_free(&header->features[id].body);
}

void perfdata_header_free(struct perfdata_header *header)
{
	array_for_each(event, &header->events) {
		free(event->name);
		array_free(&event->ids);
		array_free(&event->attr_tail);
	}
	array_free(&header->events);
	for (unsigned id = 0; id < PERFDATA_FEATURE_COUNT; id++)
		perfdata_header_drop_feature(header, id);
	header->swapped = false;
}
