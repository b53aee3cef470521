// SPDX-License-Identifier: GPL-2.0-only
/* Tasks and their mappings. The kernel's are in synthesis_kernel.c. */
#include "record/events/synthesis.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/macros.h"
#include "perfdata/encode.h"
#include "record/procfs.h"

static bool load_task_file(const struct synthesis *synthesis, pid_t pid, pid_t tid,
                           const char *name, struct buffer *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/%d/task/%d/%s",
	         synthesis->root ? synthesis->root : "", pid, tid, name);
	if (file_load(path, 1024 * MIB, text))
		return true;
	synthesis->out->failed |= errno == ENOMEM;
	buffer_free(text);
	return false;
}

static struct perfdata_origin origin_of(const struct synthesis *synthesis, pid_t pid, pid_t tid)
{
	return (struct perfdata_origin){.pid = (uint32_t)pid,
	                                .tid = (uint32_t)tid,
	                                .time = synthesis->time,
	                                .id = synthesis->id};
}

static void add_fork(const struct synthesis *synthesis, const struct perfdata_origin *origin,
                     pid_t parent)
{
	/* The parent's present mappings say nothing about this process: it must not get them. */
	const uint16_t misc = PERF_RECORD_MISC_FORK_EXEC;
	const struct perfdata_task task = {.pid = origin->pid,
	                                   .tid = origin->tid,
	                                   .parent_pid = (uint32_t)parent,
	                                   .parent_tid = (uint32_t)parent,
	                                   .time = origin->time};
	struct buffer *out = synthesis->out;
	const size_t start = out->size;

	perfdata_encode_task(out, synthesis->attr, origin, PERF_RECORD_FORK, &task);
	if (!out->failed)
		memcpy(out->bytes + start + offsetof(struct perf_event_header, misc), &misc,
		       sizeof(misc));
}

bool synthesis_add_thread(const struct synthesis *synthesis, pid_t pid, pid_t tid)
{
	const struct perfdata_origin origin = origin_of(synthesis, pid, tid);
	struct procfs_status status = {.parent_pid = pid};
	struct buffer name = {0};

	if ((tid == pid && !procfs_read_status_under(synthesis->root, pid, &status)) ||
	    !load_task_file(synthesis, pid, tid, "comm", &name))
		return false;
	/* Kernel threads have longer names in /proc than any record does. */
	name.bytes[MIN(MAX(name.size, 1) - 1, 15)] = '\0';

	const struct perfdata_comm comm = {
		.pid = origin.pid, .tid = origin.tid, .name = (const char *)name.bytes};
	add_fork(synthesis, &origin, status.parent_pid);
	perfdata_encode_comm(synthesis->out, synthesis->attr, &origin, &comm);
	buffer_free(&name);
	return true;
}

static bool take_number(char **text, int base, char separator, uint64_t *value)
{
	const char *start = *text;

	*value = strtoull(start, text, base);
	return *text != start && (**text == '\0' || *(*text)++ == separator);
}

/* /proc writes a newline in a path as \012, and escapes nothing else. */
static void restore_newlines(char *path)
{
	while ((path = strstr(path, "\\012"))) {
		*path++ = '\n';
		memmove(path, path + 3, strlen(path + 3) + 1);
	}
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
bool synthesis_parse_mapping(char *line, struct perfdata_mmap *map)
{
	uint64_t end;
	uint64_t major;
	uint64_t minor;

	if (!take_number(&line, 16, '-', &map->start) || !take_number(&line, 16, ' ', &end) ||
	    strnlen(line, 5) < 5)
		return false;
	map->length = end - map->start;
	map->prot = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
	            (line[2] == 'x' ? PROT_EXEC : 0);
	map->flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 5;
	if (!take_number(&line, 16, ' ', &map->file_offset) ||
	    !take_number(&line, 16, ':', &major) || !take_number(&line, 16, ' ', &minor) ||
	    !take_number(&line, 10, ' ', &map->inode))
		return false;
	map->major = (uint32_t)major;
	map->minor = (uint32_t)minor;
	line += strspn(line, " ");
	restore_newlines(line);
	if (strlen(line) >= PATH_MAX)
		map->path = "//toolong"; /* both are the kernel's words */
	else
		map->path = *line != '\0' ? line : "//anon";
	return true;
}

/* A thread that has exited, the leader too, shows no mappings: then `found` stays false. */
static bool add_mappings_seen_by(const struct synthesis *synthesis, pid_t pid, pid_t tid,
                                 bool *found)
{
	const struct perfdata_origin origin = origin_of(synthesis, pid, pid);
	struct buffer text = {0};

	if (!load_task_file(synthesis, pid, tid, "maps", &text))
		return false;
	*found = text.size > 0;
	for (char *rest = (char *)text.bytes, *line; (line = strsep(&rest, "\n"));) {
		struct perfdata_mmap map = {
			.pid = origin.pid, .tid = origin.tid, .cpumode = PERF_RECORD_MISC_USER};

		if (synthesis_parse_mapping(line, &map) && (map.prot & PROT_EXEC))
			perfdata_encode_mmap(synthesis->out, synthesis->attr, &origin, &map);
	}
	buffer_free(&text);
	return true;
}

bool synthesis_add_mappings(const struct synthesis *synthesis, pid_t pid)
{
	task_ids threads = {0};
	bool found = false;

	if (!add_mappings_seen_by(synthesis, pid, pid, &found))
		return false;
	if (!found && procfs_list_threads(synthesis->root, pid, &threads))
		for (size_t i = 0; !found && i < threads.count; i++)
			(void)add_mappings_seen_by(synthesis, pid, threads.items[i], &found);
	array_free(&threads);
	return true;
}

bool synthesis_add_process(const struct synthesis *synthesis, pid_t pid)
{
	task_ids threads = {0};
	const bool listed = synthesis_add_thread(synthesis, pid, pid) &&
	                    procfs_list_threads(synthesis->root, pid, &threads);

	array_for_each(tid, &threads)
		if (*tid != pid)
			(void)synthesis_add_thread(synthesis, pid, *tid); /* it may have ended */
	array_free(&threads);
	return listed && synthesis_add_mappings(synthesis, pid);
}
