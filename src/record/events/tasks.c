// SPDX-License-Identifier: GPL-2.0-only
#include "record/events/tasks.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/number.h"

static bool fail_as_task(void)
{
	if (errno == ENOENT)
		errno = ESRCH;
	return false;
}

static bool list_numbers(const char *path, struct task_ids *ids)
{
	DIR *folder = opendir(path);
	bool listed = true;
	uint64_t id;

	if (!folder)
		return fail_as_task();
	for (const struct dirent *entry; listed && (entry = readdir(folder));)
		if (number_parse(entry->d_name, &id) && id <= INT_MAX)
			listed = array_push(&ids->ids, (pid_t)id);
	closedir(folder);
	if (!listed)
		errno = ENOMEM;
	return listed;
}

bool tasks_list_processes(const char *root, struct task_ids *pids)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc", root ? root : "");
	return list_numbers(path, pids);
}

bool tasks_list_threads(const char *root, pid_t pid, struct task_ids *tids)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/%d/task", root ? root : "", pid);
	return list_numbers(path, tids);
}

static long field_of(const struct buffer *status, const char *label)
{
	const char *line = strstr((const char *)status->bytes, label);

	return line ? strtol(line + strlen(label), NULL, 10) : 0;
}

bool tasks_read_status(const char *root, pid_t tid, struct task_status *status)
{
	struct buffer text = {0};
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/%d/status", root ? root : "", tid);

	const bool loaded = file_load(path, MIB, &text);
	if (loaded)
		*status = (struct task_status){
			.pid = (pid_t)field_of(&text, "\nTgid:"),
			.parent_pid = (pid_t)field_of(&text, "\nPPid:"),
			.uid = (uid_t)field_of(&text, "\nUid:"),
			.has_seccomp_filter = field_of(&text, "\nSeccomp:") != 0,
		};
	buffer_free(&text);
	return loaded || fail_as_task();
}
