// SPDX-License-Identifier: GPL-2.0-only
#include "report/input/tasks.h"

#include <stdio.h>
#include <sys/mman.h>

#include "perfdata/decode.h"

struct thread {
	uint32_t tid;
	uint64_t exit_number; /* counted from 1; 0 while it lives */
	char name[112];       /* the kernel's are short, but simpleperf gives an app's whole name */
};

bool tasks_init(struct tasks *tasks, struct object_set *objects, struct error *err)
{
	*tasks = (struct tasks){.threads = TABLE_OF(uint32_t, struct thread),
	                        .spaces = address_spaces_new(objects, err)};
	return tasks->spaces != NULL;
}

static bool name_thread(struct tasks *tasks, uint32_t tid, const char *name, struct error *err)
{
	struct thread named = {.tid = tid};

	/* `name` may lie in the table, which adding can move. */
	snprintf(named.name, sizeof(named.name), "%s", name);
	tasks->last_named = NULL;

	struct thread *thread = table_add(&tasks->threads, &tid, NULL);
	if (!thread)
		return error_no_memory(err);
	*thread = named;
	return true;
}

static bool apply_comm(struct tasks *tasks, const struct perfdata_comm *comm, struct error *err)
{
	if (comm->exec)
		address_spaces_exec(tasks->spaces, comm->pid);
	return name_thread(tasks, comm->tid, comm->name, err);
}

static bool apply_mmap(struct tasks *tasks, const struct perfdata_mmap *map, struct error *err)
{
	const bool kernel = map->cpumode == PERF_RECORD_MISC_KERNEL;
	const struct mapping_event event = {
		.pid = map->pid,
		.kernel = kernel,
		.data = !kernel && !(map->prot & PROT_EXEC),
		.start = map->start,
		.length = map->length,
		.file_offset = map->file_offset,
		.path = map->path,
		.build_id = build_id_from_bytes(map->build_id.bytes, map->build_id.size),
	};

	/* A guest's addresses mean nothing in the host's address spaces. */
	return map->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	       map->cpumode == PERF_RECORD_MISC_GUEST_USER ||
	       address_spaces_map(tasks->spaces, &event, err);
}

static bool apply_fork(struct tasks *tasks, const struct perfdata_task *task, uint16_t misc,
                       struct error *err)
{
	const struct thread *parent = table_find(&tasks->threads, &task->parent_tid);

	if (!parent) {
		tasks->last_named = NULL;
		table_remove(&tasks->threads, &task->tid);
	} else if (!name_thread(tasks, task->tid, parent->name, err)) {
		return false;
	}
	/* perf marks the forks that it makes up for running processes, whose mappings it lists. */
	return (misc & PERF_RECORD_MISC_FORK_EXEC) ||
	       address_spaces_fork(tasks->spaces, task->parent_pid, task->pid, err);
}

static void apply_exit(struct tasks *tasks, const struct perfdata_task *task)
{
	struct thread *thread = table_find(&tasks->threads, &task->tid);

	if (task->pid == task->tid)
		address_spaces_exit(tasks->spaces, task->pid);
	if (!thread)
		return;

	uint32_t *slot = &tasks->exited[tasks->exit_count % TASKS_KEPT_AFTER_EXIT];
	thread->exit_number = ++tasks->exit_count;

	const struct thread *oldest = table_find(&tasks->threads, slot);
	if (oldest && oldest->exit_number != 0 &&
	    oldest->exit_number + TASKS_KEPT_AFTER_EXIT == tasks->exit_count) {
		tasks->last_named = NULL;
		table_remove(&tasks->threads, slot);
	}
	*slot = task->tid;
}

bool tasks_apply(struct tasks *tasks, const struct perf_event_header *record, bool *malformed,
                 struct error *err)
{
	struct perfdata_comm comm;
	struct perfdata_mmap map;
	struct perfdata_task task;

	switch (record->type) {
	case PERF_RECORD_COMM:
		*malformed = !perfdata_decode_comm(record, &comm);
		return *malformed || apply_comm(tasks, &comm, err);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		*malformed = !perfdata_decode_mmap(record, &map);
		return *malformed || apply_mmap(tasks, &map, err);
	case PERF_RECORD_FORK:
		*malformed = !perfdata_decode_task(record, &task);
		return *malformed || apply_fork(tasks, &task, record->misc, err);
	case PERF_RECORD_EXIT:
		*malformed = !perfdata_decode_task(record, &task);
		if (!*malformed)
			apply_exit(tasks, &task);
		return true;
	default:
		return true;
	}
}

const char *tasks_name(struct tasks *tasks, uint32_t tid)
{
	if (!tasks->last_named || tasks->last_named->tid != tid)
		tasks->last_named = table_find(&tasks->threads, &tid);
	if (tasks->last_named)
		return tasks->last_named->name;
	if (tid == 0)
		return "swapper";
	snprintf(tasks->stand_in, sizeof(tasks->stand_in), ":%d", (int32_t)tid);
	return tasks->stand_in;
}

void tasks_free(struct tasks *tasks)
{
	address_spaces_free(tasks->spaces);
	table_free(&tasks->threads);
	tasks->spaces = NULL;
	tasks->last_named = NULL;
}
