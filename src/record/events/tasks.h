/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes and threads, as /proc lists them. `root` stands before /proc, and may be NULL. */
#ifndef BRREC_RECORD_EVENTS_TASKS_H
#define BRREC_RECORD_EVENTS_TASKS_H

#include <sys/types.h>

#include "base/array.h"

struct task_ids {
	ARRAY(pid_t) ids;
};

struct task_status {
	pid_t pid; /* of its process */
	pid_t parent_pid;
	uid_t uid;
	bool has_seccomp_filter;
};

/* All three set errno: ESRCH for a task that is gone. The lists are appended to. */
bool tasks_list_processes(const char *root, struct task_ids *pids);
bool tasks_list_threads(const char *root, pid_t pid, struct task_ids *tids);
bool tasks_read_status(const char *root, pid_t tid, struct task_status *status);

#endif
