// SPDX-License-Identifier: GPL-2.0-only
#include "record/tracepoints/tracepoints.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/number.h"
#include "perfdata/tracing_data.h"

/* "subsystem:name", taken apart. */
struct name_parts {
	char system[NAME_MAX + 1];
	char event[NAME_MAX + 1];
};

static bool split_name(const char *name, struct name_parts *parts, struct error *err)
{
	const char *colon = strchr(name, ':');
	const size_t system_length = colon ? (size_t)(colon - name) : 0;
	const size_t event_length = colon ? strcspn(colon + 1, ":") : 0;

	if (system_length == 0 || event_length == 0 || MAX(system_length, event_length) > NAME_MAX)
		return error_set(err, "'%s' is not a tracepoint's name, subsystem:name", name);
	snprintf(parts->system, sizeof(parts->system), "%.*s", (int)system_length, name);
	snprintf(parts->event, sizeof(parts->event), "%.*s", (int)event_length, colon + 1);
	return true;
}

static bool fail_to_read(const char *root, const char *path, struct error *err)
{
	error_write(err, errno, "cannot read %s", path);
	if (err->code != EACCES && err->code != EPERM)
		return false;
	return error_fix(err,
	                 "Run brrec as root, or open tracefs to your group:\n"
	                 "  sudo mount -o remount,mode=750,gid=%u %s",
	                 (unsigned)getegid(), root);
}

/* Most of libtracefs would mount it unasked, so this comes before any other call. */
static const char *find_tracefs(struct error *err)
{
	static const char *root; /* libtracefs makes a copy, never freed, each time it is asked */
	char events[PATH_MAX];

	tracefs_set_loglevel(TEP_LOG_NONE);
	if (!root && (tracefs_tracing_dir_is_mounted(false, &root) != 1 || !root)) {
		error_write(err, 0, "tracepoints need tracefs, which is not mounted");
		error_write_fix(err,
		                "Mount it:\n  sudo mount -t tracefs nodev /sys/kernel/tracing");
		return NULL;
	}
	snprintf(events, sizeof(events), "%s/events", root);
	if (eaccess(events, R_OK | X_OK) != 0) {
		fail_to_read(root, events, err);
		return NULL;
	}
	return root;
}

static bool add_tracepoint(const char *root, const char *system, const char *event,
                           struct tracepoint_list *list, struct error *err)
{
	struct tracepoint tracepoint;
	char path[PATH_MAX];
	char id[32];

	snprintf(path, sizeof(path), "%s/events/%s/%s/id", root, system, event);
	/* Some of ftrace's own events have no id, since perf_event_open cannot open them. */
	if (!file_read_line(path, id, sizeof(id)))
		return errno == ENOENT || fail_to_read(root, path, err);
	if (!number_parse(id, &tracepoint.id))
		return error_set(err, "%s holds no number", path);
	if (asprintf(&tracepoint.name, "%s:%s", system, event) < 0)
		return error_no_memory(err);
	if (!array_push(&list->found, tracepoint)) {
		free(tracepoint.name);
		return error_no_memory(err);
	}
	return true;
}

static bool add_matches(const char *root, const char *system, const char *pattern,
                        struct tracepoint_list *list, struct error *err)
{
	char **events = tracefs_system_events(root, system);
	bool ok = true;

	for (char **event = events; ok && event && *event; event++)
		if (fnmatch(pattern, *event, 0) == 0)
			ok = add_tracepoint(root, system, *event, list, err);
	tracefs_list_free(events);
	return ok;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct tracepoint *)a)->name, ((const struct tracepoint *)b)->name);
}

bool tracepoints_find(const char *pattern, struct tracepoint_list *list, struct error *err)
{
	const size_t first = list->found.count;
	struct name_parts parts;
	const char *root = split_name(pattern, &parts, err) ? find_tracefs(err) : NULL;
	bool system_exists = false;
	bool ok = true;

	if (!root)
		return false;
	char **systems = tracefs_event_systems(root);
	for (char **system = systems; ok && system && *system; system++) {
		if (fnmatch(parts.system, *system, 0) != 0)
			continue;
		system_exists = true;
		ok = add_matches(root, *system, parts.event, list, err);
	}
	tracefs_list_free(systems);
	if (!ok)
		return false;
	if (list->found.count == first) {
		error_write(err, 0, "no tracepoint matches '%s'", pattern);
		return error_fix(err, "List the %s with:\n  ls %s/events/%s",
		                 system_exists ? "names" : "subsystems", root,
		                 system_exists ? parts.system : "");
	}
	qsort(list->found.items + first, list->found.count - first, sizeof(*list->found.items),
	      compare_names);
	return true;
}

void tracepoint_list_free(struct tracepoint_list *list)
{
	array_for_each(tracepoint, &list->found)
		free(tracepoint->name);
	array_free(&list->found);
}

/* The text of a file under events/, to be freed. */
static char *read_event_file(const char *root, const char *name, struct error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/events/%s", root, name);
	char *text = tracefs_instance_file_read(NULL, path + strlen(root) + 1, NULL);
	if (!text)
		fail_to_read(root, path, err);
	return text;
}

static bool begin_tracing_data(const char *root, uint32_t count, struct buffer *out,
                               struct error *err)
{
	char *page = read_event_file(root, "header_page", err);
	char *event = page ? read_event_file(root, "header_event", err) : NULL;
	const bool ok = event != NULL;

	if (ok)
		tracing_data_begin(out, page, event, count);
	free(page);
	free(event);
	return ok;
}

static bool add_format(const char *root, const char *name, struct buffer *out, struct error *err)
{
	struct name_parts parts;
	char file[sizeof(parts) + sizeof("format")];

	if (!split_name(name ? name : "", &parts, err))
		return false;
	snprintf(file, sizeof(file), "%s/%s/format", parts.system, parts.event);
	char *format = read_event_file(root, file, err);
	if (!format)
		return false;
	tracing_data_add_format(out, parts.system, format);
	free(format);
	return true;
}

bool tracepoints_describe(struct perfdata_header *header, struct error *err)
{
	uint32_t count = 0;

	array_for_each(event, &header->events)
		count += event->attr.type == PERF_TYPE_TRACEPOINT;
	if (count == 0)
		return true;

	const char *root = find_tracefs(err);
	if (!root)
		return false;
	perfdata_header_drop_feature(header, PERFDATA_FEATURE_TRACING_DATA);
	struct buffer *out = perfdata_header_feature(header, PERFDATA_FEATURE_TRACING_DATA);
	if (!begin_tracing_data(root, count, out, err))
		return false;
	array_for_each(event, &header->events)
		if (event->attr.type == PERF_TYPE_TRACEPOINT &&
		    !add_format(root, event->name, out, err))
			return false;
	tracing_data_end(out);
	return buffer_check(out, err);
}
