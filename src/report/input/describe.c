// SPDX-License-Identifier: GPL-2.0-only
#include "report/input/describe.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/macros.h"
#include "branch/filter.h"
#include "perfdata/feature_decode.h"

static const char *generic_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
	                                       "cache-misses", "branches",     "branch-misses",
	                                       "bus-cycles"};
	static const char *const software[] = {"cpu-clock", "task-clock", "page-faults",
	                                       "context-switches", "cpu-migrations"};
	const uint32_t config = (uint32_t)attr->config; /* the upper half names a hybrid PMU */

	if (attr->type == PERF_TYPE_HARDWARE && config < COUNT_OF(hardware))
		return hardware[config];
	if (attr->type == PERF_TYPE_SOFTWARE && config < COUNT_OF(software))
		return software[config];
	return attr->type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_DUMMY ? "dummy" : NULL;
}

static bool describe_event(struct event_facts *facts, const struct perfdata_event *event,
                           struct error *err)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *name = event->name ? event->name : generic_name(attr);
	char numbered[48];

	facts->is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	facts->has_stacks |= (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0;
	if (!name) {
		snprintf(numbered, sizeof(numbered), "type%" PRIu32 ":0x%" PRIx64, attr->type,
		         (uint64_t)attr->config);
		name = numbered;
	}
	if (facts->name && strcmp(facts->name, name) == 0)
		return true;

	char *copy = strdup(name);
	if (!copy)
		return error_no_memory(err);
	free(facts->name);
	facts->name = copy;
	return true;
}

uint64_t describe_filter(const struct perf_event_attr *attr)
{
	const uint64_t filter = attr->branch_sample_type & ~FILTER_DETAILS;

	return filter & ~FILTER_PRIVILEGES ? filter : filter | FILTER_ANY;
}

static bool has_etm_event(const struct perfdata_header *header)
{
	array_for_each(event, &header->events)
		if (event->name && strncmp(event->name, "cs_etm", strlen("cs_etm")) == 0)
			return true;
	return false;
}

/* The kernel opens no event for stacks without a kind of branch, so a tool has made these. */
static bool is_synthesized(const struct perf_event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	       !(attr->branch_sample_type & ~(FILTER_PRIVILEGES | FILTER_DETAILS));
}

static bool describe_events(struct recording_facts *facts, const struct perfdata_header *header,
                            struct error *err)
{
	const bool from_etm = has_etm_event(header);

	for (size_t i = 0; i < header->events.count; i++) {
		const struct perfdata_event *event = &header->events.items[i];

		if (i == facts->events.count &&
		    !array_push(&facts->events, (struct event_facts){0}))
			return error_no_memory(err);
		if (!describe_event(&facts->events.items[i], event, err))
			return false;
		facts->events.items[i].is_made_of_etm = from_etm && is_synthesized(&event->attr);
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) {
			facts->has_stacks = true;
			facts->filter |= describe_filter(&event->attr);
		}
	}
	return true;
}

static bool describe_deferred_filter(struct recording_facts *facts,
                                     const struct perfdata_header *header, struct error *err)
{
	const char *text = perfdata_get_cap(header, PERFDATA_CAP_DEFERRED_FILTER);
	uint64_t filter;

	if (!text)
		return true;
	if (!branch_filter_parse(text, &filter, err)) {
		error_prefix(err, "it asks its reader to apply a filter");
		return error_fix(err, "Read it with a brrec as new as the one that recorded it.");
	}
	facts->deferred_filter = filter & ~FILTER_DETAILS;
	facts->filter = facts->deferred_filter |
	                (filter & FILTER_PRIVILEGES ? 0 : facts->filter & FILTER_PRIVILEGES);
	return true;
}

bool describe_header(struct recording_facts *facts, const struct perfdata_header *header,
                     struct error *err)
{
	const char *arch = perfdata_get_string(header, PERFDATA_FEATURE_ARCH);
	const char *engine = perfdata_get_cap(header, PERFDATA_CAP_ENGINE);

	if (!describe_events(facts, header, err))
		return false;
	facts->arch = arch_from_name(arch);
	snprintf(facts->arch_name, sizeof(facts->arch_name), "%s", arch ? arch : "");
	if (engine || (facts->has_stacks && facts->engine[0] == '\0'))
		snprintf(facts->engine, sizeof(facts->engine), "%s", engine ? engine : "hardware");
	return describe_deferred_filter(facts, header, err);
}
