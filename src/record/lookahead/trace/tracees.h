/* SPDX-License-Identifier: GPL-2.0-only */
/* The traced threads and processes. Only the tracer's thread touches them. */
#ifndef BRREC_RECORD_LOOKAHEAD_TRACE_TRACEES_H
#define BRREC_RECORD_LOOKAHEAD_TRACE_TRACEES_H

#include <signal.h>
#include <sys/queue.h>
#include <sys/wait.h>

#include "record/lookahead/maps/process_maps.h"
#include "record/lookahead/repair/repair.h"
#include "record/lookahead/trace/inspect.h"
#include "record/lookahead/trace/kill_guard.h"
#include "record/lookahead/trace/mode.h"

/* Makes a wait see every thread that the caller traces, and no child of brrec's other threads. */
#define WAIT_TRACEES (__WALL | __WNOTHREAD)

struct traced_process {
	pid_t pid;
	pid_t parent_pid;
	LIST_HEAD(, tracee) threads;
	struct kill_guard kill_guard;
	bool awaits_sigcont; /* which a tick would discard */
	/* The rest begins anew at each exec. */
	bool skipped; /* 32-bit, unreadable, or the command before its exec */
	struct process_maps maps;
	void *data; /* the mode's */
};

/* How a thread is let go. */
enum release {
	RELEASE_WITH_TRACER, /* as the tracer's thread exits */
	RELEASE_AT_STOP,     /* at the first one where nothing is left to mend */
	RELEASE_NOW,         /* by resuming it, unless it has been interrupted */
	RELEASE_DONE,
};

struct tracee {
	pid_t tid;
	struct traced_process *process;
	LIST_ENTRY(tracee) siblings;
	bool held;          /* at a stop, and not yet resumed */
	bool interrupted;   /* and not yet stopped */
	bool cut_nothing;   /* that interrupt came at a stop after any call had ended */
	bool group_stopped; /* by job control */
	bool in_syscall;    /* between a call's entry and its exit, at which it will stop */
	int signal;         /* that resuming will deliver; the mode may change it */
	struct repair repair;
	uint64_t signalled_at;
	sigset_t recent_signals; /* those that came shortly before that */
	enum release release;
	struct arch_history history;
	struct procfs_name name; /* as last written, if the kernel does not report the process */
	void *data;              /* the mode's */
};

enum trace_phase {
	TRACE_FOLLOWING, /* tasks and mappings only, as under -D */
	TRACE_RECORDING,
	TRACE_RELEASING,
};

struct tracees {
	struct table threads;
	struct table processes;
	struct maps_tracker tracker;
	struct trace_mode *mode;
	enum trace_phase phase;
	bool is_hurried;     /* the release has waited long enough, and begins no more repairs */
	pid_t command;       /* 0 if a target is given */
	bool kernel_reports; /* an event set writes the tasks and mappings */
	int dividing_fd;     /* see kill_guard.h */
	uint64_t next_repair_deadline; /* at the earliest */
	bool wakes_promptly;           /* the tracer never waits for a CPU */
	struct inspector inspector;
	bool failed;
	struct error failure;
};

/* Sets the fields that are not the caller's choice. */
void tracees_init(struct tracees *tracees);
/* Once every thread is removed. */
void tracees_free(struct tracees *tracees);

/* Ends the recording with this error, unless it has failed before. */
void tracees_fail(struct tracees *tracees, const struct error *err);

struct tracee *tracees_find_thread(const struct tracees *tracees, pid_t tid);
struct traced_process *tracees_find_process(const struct tracees *tracees, pid_t pid);
/* `index` is below the table's count. A removal moves the last one into the gap. */
struct tracee *tracees_thread_at(const struct tracees *tracees, size_t index);
struct traced_process *tracees_process_at(const struct tracees *tracees, size_t index);

/* Whether a wait would return at once. */
bool tracees_have_unseen_stop(void);

static inline bool tracees_is_recorded(const struct tracees *tracees, const struct tracee *thread)
{
	return tracees->phase == TRACE_RECORDING && !thread->process->skipped;
}

/* Ties the process's kill guard. Until that succeeds no event may send its threads SIGSTOP. */
bool tracees_guard_process(const struct tracees *tracees, struct traced_process *process);

/* Writes a thread's new name, if the kernel does not. Call it while the thread is held. */
void tracees_check_name(struct tracees *tracees, struct tracee *thread, uint64_t time);

/* Lets a held thread go on: `to_syscall` until it next enters or leaves a system call. */
void tracee_resume(struct tracees *tracees, struct tracee *thread, bool to_syscall);
/* Likewise with PTRACE_SINGLESTEP, for a thread that is expected to stop before its next call. */
void tracee_step(struct tracee *thread);
/* Asks a running thread for a STOP_TRAP. A system call that this cuts short is mended. */
void tracee_interrupt(struct tracee *thread);
/* Whether a held thread may take a signal before it runs another instruction. */
bool tracee_has_signal_waiting(const struct tracee *thread);
/* Whether a tick has been sent that would stop the program if the tracer left now. */
bool tracee_has_tick_in_flight(const struct tracee *thread);

/* ---- For the tracer. Each tells the mode. NULL means that the thread is gone, or a failure. */

/* Adds a thread that has been seized, or was born traced. */
struct tracee *tracees_add(struct tracees *tracees, pid_t tid, bool is_newborn);
/* Thread `former_tid` has finished an exec, and is now `pid`. */
struct tracee *tracees_note_exec(struct tracees *tracees, pid_t pid, pid_t former_tid,
                                 bool is_native);
void tracees_remove(struct tracees *tracees, struct tracee *thread, enum departure why);
void tracees_set_phase(struct tracees *tracees, enum trace_phase phase);
/* After a change to its `skipped` or `awaits_sigcont`. */
void tracees_note_change(struct tracees *tracees, struct traced_process *process);

#endif
