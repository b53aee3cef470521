// SPDX-License-Identifier: GPL-2.0-only
#include "record/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/macros.h"
#include "base/number.h"

enum {
	STAT_STATE = 3, /* fields of stat, numbered as in proc(5) */
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME = 15,
	STAT_CPU = 39,
};

static bool fail_as_task(void)
{
	if (errno == ENOENT)
		errno = ESRCH;
	return false;
}

static bool list_numbers(const char *path, task_ids *ids)
{
	DIR *folder = opendir(path);
	bool listed = true;
	uint64_t id;

	if (!folder)
		return fail_as_task();
	for (const struct dirent *entry; listed && (entry = readdir(folder));)
		if (number_parse(entry->d_name, &id) && id <= INT_MAX)
			listed = array_push(ids, (pid_t)id);
	closedir(folder);
	if (!listed)
		errno = ENOMEM;
	return listed;
}

bool procfs_list_processes(const char *root, task_ids *pids)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/proc", root ? root : "");
	return list_numbers(path, pids);
}

bool procfs_list_threads(const char *root, pid_t pid, task_ids *tids)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/proc/%d/task", root ? root : "", pid);
	return list_numbers(path, tids);
}

struct procfs_path procfs_path(pid_t tid, const char *name)
{
	struct procfs_path path;

	(void)snprintf(path.text, sizeof(path.text), "/proc/%d/task/%d/%s", tid, tid, name);
	return path;
}

struct procfs_path procfs_descriptor_path(pid_t tid, int fd)
{
	char name[sizeof("fd/-2147483648")];

	(void)snprintf(name, sizeof(name), "fd/%d", fd);
	return procfs_path(tid, name);
}

/* These files come whole from one read. Returns the length, or -1. */
static ssize_t read_text(pid_t tid, const char *name, char *text, size_t capacity)
{
	const int fd = open(procfs_path(tid, name).text, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -1;

	const ssize_t length = read(fd, text, capacity - 1);
	const int code = errno;
	(void)close(fd);
	errno = code;
	text[MAX(length, 0)] = '\0';
	return length;
}

/* What follows a key such as "\nPPid:\t"; empty if there is none. */
static const char *value_of(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? found + strlen(key) : "";
}

static uint64_t number_of(const char *text, const char *key, int base)
{
	return strtoull(value_of(text, key), NULL, base);
}

static uint32_t second_number_of(const char *text, const char *key)
{
	const char *value = value_of(text, key);

	return (uint32_t)strtoul(value + strcspn(value, "\t"), NULL, 10);
}

static struct procfs_status parse_status(const char *text)
{
	return (struct procfs_status){
		.state = *value_of(text, "\nState:\t"),
		.pid = (pid_t)number_of(text, "\nTgid:\t", 10),
		.parent_pid = (pid_t)number_of(text, "\nPPid:\t", 10),
		.tracer_tid = (pid_t)number_of(text, "\nTracerPid:\t", 10),
		.real_uid = (uid_t)number_of(text, "\nUid:\t", 10),
		.effective_uid = second_number_of(text, "\nUid:\t"),
		.effective_gid = second_number_of(text, "\nGid:\t"),
		.filtered = number_of(text, "\nSeccomp:\t", 10) != 0,
		.thread_pending = number_of(text, "\nSigPnd:\t", 16),
		.process_pending = number_of(text, "\nShdPnd:\t", 16),
		.blocked = number_of(text, "\nSigBlk:\t", 16),
		.ignored = number_of(text, "\nSigIgn:\t", 16),
		.caught = number_of(text, "\nSigCgt:\t", 16),
	};
}

bool procfs_read_status_under(const char *root, pid_t tid, struct procfs_status *status)
{
	struct buffer text = {0}; /* the list of groups can be long */
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/proc/%d/status", root ? root : "", tid);

	const bool loaded = file_load(path, MIB, &text);
	const int code = errno;
	if (loaded)
		*status = parse_status((const char *)text.bytes);
	buffer_free(&text);
	errno = code;
	return loaded || fail_as_task();
}

bool procfs_read_status(pid_t tid, struct procfs_status *status)
{
	return procfs_read_status_under(NULL, tid, status);
}

bool procfs_read_stat(pid_t tid, struct procfs_stat *stat)
{
	const uint64_t ns_per_tick = 10 * NS_PER_MS;
	char text[1024];

	if (read_text(tid, "stat", text, sizeof(text)) < 0)
		return false;

	*stat = (struct procfs_stat){0};
	const char *before = strrchr(text, ')'); /* the name may hold anything */
	for (int field = STAT_STATE; before && (before = strchr(before + 1, ' ')); field++) {
		if (field == STAT_STATE)
			stat->state = before[1];
		else if (field == STAT_USER_TIME)
			stat->user_ns = strtoull(before, NULL, 10) * ns_per_tick;
		else if (field == STAT_SYSTEM_TIME)
			stat->system_ns = strtoull(before, NULL, 10) * ns_per_tick;
		else if (field == STAT_CPU)
			stat->cpu = (uint32_t)strtoul(before, NULL, 10);
	}
	return true;
}

/* "NUMBER ARGUMENT... SP PC", "-1 SP PC" outside a call, or "running". */
uint64_t procfs_read_return_address(pid_t tid)
{
	char text[256];

	if (read_text(tid, "syscall", text, sizeof(text)) <= 0 || text[0] == '-' ||
	    !strchr(text, ' '))
		return 0;
	return strtoull(strrchr(text, ' '), NULL, 16);
}

struct procfs_name procfs_read_name(pid_t tid)
{
	struct procfs_name name = {"?"};
	char text[sizeof(name.text) + 1];
	const ssize_t length = read_text(tid, "comm", text, sizeof(text));

	if (length > 0) {
		text[length - 1] = '\0'; /* the newline */
		memcpy(name.text, text, (size_t)length);
	}
	return name;
}

bool procfs_read_fd_flags(pid_t tid, int fd, unsigned long *flags)
{
	char name[32];
	char text[128];

	(void)snprintf(name, sizeof(name), "fdinfo/%d", fd);
	if (read_text(tid, name, text, sizeof(text)) < 0)
		return false;
	*flags = number_of(text, "\nflags:\t", 8);
	return true;
}
