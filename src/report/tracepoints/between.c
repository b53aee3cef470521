// SPDX-License-Identifier: GPL-2.0-only
#include "report/tracepoints/between.h"

#include <fnmatch.h>
#include <string.h>

#include "perfdata/decode.h"

enum role {
	ROLE_OPENS = 1 << 0,
	ROLE_CLOSES = 1 << 1,
};

/* An event's name may go on with modifiers, as in "sched:sched_switch:k". */
static bool matches(const struct perfdata_event *event, const char *pattern)
{
	char name[512];

	if (event->attr.type != PERF_TYPE_TRACEPOINT || !event->name)
		return false;
	*stpncpy(name, event->name, sizeof(name) - 1) = '\0';

	char *colon = strchr(name, ':');
	if (colon)
		colon[1 + strcspn(colon + 1, ":/")] = '\0';
	return fnmatch(pattern, name, 0) == 0;
}

static bool refuse(const char *pattern, const struct perfdata_header *header, struct error *err)
{
	struct buffer names = {0};

	array_for_each(event, &header->events)
		if (matches(event, "*"))
			buffer_printf(&names, " %s", event->name);
	error_write(err, 0, "--between: the tracepoint '%s' was not recorded", pattern);
	error_write_fix(err, "Record it with -e %s.", pattern);
	if (names.size > 0 && !names.failed)
		error_append_fix(err, "These were:%s", (const char *)names.bytes);
	buffer_free(&names);
	return false;
}

static bool assign(struct between *between, const char *pattern, enum role role,
                   const struct perfdata_header *header, struct error *err)
{
	bool found = false;

	for (size_t i = 0; i < between->roles.count; i++) {
		if (matches(&header->events.items[i], pattern)) {
			between->roles.items[i] |= (uint8_t)role;
			found = true;
		}
	}
	return found || refuse(pattern, header, err);
}

bool between_init(struct between *between, const char *text, const struct perfdata_header *header,
                  struct error *err)
{
	const size_t first_length = strcspn(text, ",");

	between->inside = TABLE_OF(uint32_t, uint32_t);
	while (between->roles.count < header->events.count)
		if (!array_push(&between->roles, 0))
			return error_no_memory(err);

	char *first = strndup(text, first_length);
	if (!first)
		return error_no_memory(err);

	const bool assigned = assign(between, first, ROLE_OPENS, header, err) &&
	                      assign(between, text + first_length + 1, ROLE_CLOSES, header, err);
	free(first);
	return assigned;
}

bool between_follow(struct between *between, size_t event, uint32_t tid, bool *inside,
                    struct error *err)
{
	const unsigned role = event < between->roles.count ? between->roles.items[event] : 0;

	/* An event that is both ends one span and begins the next. */
	if (role & ROLE_OPENS) {
		*inside = true;
		return table_add(&between->inside, &tid, NULL) || error_no_memory(err);
	}
	*inside = table_find(&between->inside, &tid) != NULL;
	if (role & ROLE_CLOSES)
		table_remove(&between->inside, &tid);
	return true;
}

void between_note_fork(struct between *between, const struct perf_event_header *record)
{
	struct perfdata_task task;

	if (between->inside.count > 0 && perfdata_decode_task(record, &task))
		table_remove(&between->inside, &task.tid);
}

void between_free(struct between *between)
{
	array_free(&between->roles);
	table_free(&between->inside);
}
