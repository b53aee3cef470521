/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What /proc tells about processes and threads. Failures set errno. A `root` stands before /proc,
 * and is NULL but in tests.
 */
#ifndef BRREC_RECORD_PROCFS_H
#define BRREC_RECORD_PROCFS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

typedef ARRAY(pid_t) task_ids;

/* Both append to the list. ESRCH for a process that is gone. */
bool procfs_list_processes(const char *root, task_ids *pids);
bool procfs_list_threads(const char *root, pid_t pid, task_ids *tids);

struct procfs_path {
	char text[80];
};

/* /proc/TID/task/TID/NAME, which is about the thread alone. */
struct procfs_path procfs_path(pid_t tid, const char *name);
struct procfs_path procfs_descriptor_path(pid_t tid, int fd);

struct procfs_name {
	char text[16];
};

struct procfs_status {
	char state;
	pid_t pid;
	pid_t parent_pid;
	pid_t tracer_tid;
	uid_t real_uid;
	uid_t effective_uid;
	gid_t effective_gid;
	bool filtered; /* by seccomp */
	/* Sets of signals, for procfs_has_signal. */
	uint64_t thread_pending;
	uint64_t process_pending;
	uint64_t blocked;
	uint64_t ignored;
	uint64_t caught;
};

/* ESRCH for a thread that is gone. */
bool procfs_read_status(pid_t tid, struct procfs_status *status);
bool procfs_read_status_under(const char *root, pid_t tid, struct procfs_status *status);

static inline bool procfs_has_signal(uint64_t set, int number)
{
	return (set >> (number - 1)) & 1;
}

struct procfs_stat {
	char state;
	uint32_t cpu;     /* on which it ran last */
	uint64_t user_ns; /* these two in steps of 10 ms */
	uint64_t system_ns;
};

bool procfs_read_stat(pid_t tid, struct procfs_stat *stat);

/* Where a thread that sleeps or is stopped in a system call will go on. 0 for any other. */
uint64_t procfs_read_return_address(pid_t tid);

/* "?" if the task is gone. */
struct procfs_name procfs_read_name(pid_t tid);

/* The O_* flags of one of its descriptors. */
bool procfs_read_fd_flags(pid_t tid, int fd, unsigned long *flags);

#endif
