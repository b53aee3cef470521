/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the tracer traces for: a mode decides when threads stop, and what is recorded then. The
 * tracer sees to attaching, new tasks, signals, job control, mappings and mending system calls.
 *
 * Every operation is called on the tracer's thread. To give up, a mode calls tracees_fail.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_TRACE_MODE_H
#define BRREC_RECORD_LOOKAHEAD_TRACE_MODE_H

#include "record/engine.h"
#include "record/lookahead/arch/arch.h"
#include "record/lookahead/executor/executor.h"

#define TRACE_NEVER UINT64_MAX

struct tracees;
struct tracee;
struct traced_process;

enum stop_kind {
	STOP_TICK,   /* a perf event of brrec's has sent SIGSTOP, which is swallowed */
	STOP_TRAP,   /* an interrupt of brrec's, a birth, or word that a SIGCONT was sent */
	STOP_SIGNAL, /* one of the program's own, the thread's `signal`, is about to be delivered */
	STOP_GROUP,  /* job control: resuming leaves the thread stopped until its next stop */
	STOP_SYSCALL_ENTRY,
	STOP_SYSCALL_EXIT,
	STOP_EXEC,    /* inside the call, in the new image */
	STOP_CLONED,  /* inside the call; the child reports by itself */
	STOP_EXITING, /* only if the mode asks for these */
};

struct stop {
	enum stop_kind kind;
	struct executor_thread state; /* the registers, as any repair has left them */
	bool was_interrupted;         /* whatever its cause, a stop uses up an interrupt */
	/*
	 * The thread is in a call that is being mended, whose number, arguments and result may not
	 * be the program's. The first stop without this is where the program's call ends.
	 */
	bool mending;
	uint64_t noticed_at;
	uint64_t not_before; /* the thread is known not to have stopped earlier */
};

/* The call that the thread is in. Its number is -1 if there is none, or it is of a foreign ABI. */
static inline struct syscall stop_syscall(const struct stop *stop)
{
	struct syscall call;

	if (!arch_get_syscall(stop->state.tid, &stop->state.regs, &call))
		call.number = -1;
	return call;
}

/* The call has not ended, though the thread has left the kernel. */
static inline bool stop_repeats_call(const struct stop *stop)
{
	return stop->mending || arch_syscall_is_restarting(&stop->state.regs);
}

enum departure {
	DEPARTURE_EXIT,
	DEPARTURE_EXEC, /* the thread is added again under the process's id, and has a STOP_EXEC */
	DEPARTURE_RELEASE,
};

struct trace_mode {
	const struct trace_mode_ops *ops;
	bool wants_exit_stops;
	bool is_busy;           /* it computes for long, and so must not outrank other programs */
	_Atomic bool is_ending; /* set from another thread: run_timers should return */
};

struct trace_mode_ops {
	/* Of the zeroed `data` that each thread and process comes with. */
	size_t thread_data_size;
	size_t process_data_size;

	/* First of all. `tracees` lasts until `close`, which is called even if this fails. */
	bool (*open)(struct trace_mode *mode, struct tracees *tracees, struct error *err);
	/* The thread is running if it has just been attached to, and otherwise stopped. */
	void (*thread_added)(struct trace_mode *mode, struct tracee *thread);
	void (*thread_removed)(struct trace_mode *mode, struct tracee *thread, enum departure why);
	/* After its last thread's removal, or at an exec, which zeroes the data again. */
	void (*process_removed)(struct trace_mode *mode, struct traced_process *process);
	/*
	 * tracees_is_recorded or the process's `awaits_sigcont` may have changed for this thread:
	 * as recording begins, as the release begins, or because of what the program did. A thread
	 * that is no longer recorded must be resumed if it is held, and get no more ticks.
	 */
	void (*thread_changed)(struct trace_mode *mode, struct tracee *thread);
	/* The mode calls tracee_resume, now or later. Until then the thread is held. */
	void (*stopped)(struct trace_mode *mode, struct tracee *thread, const struct stop *stop);
	/* Before each wait. Does what is due, and returns when to be called at the latest. */
	uint64_t (*run_timers)(struct trace_mode *mode);
	/* Last of all, when no thread is left. The mode's maker frees the mode itself. */
	void (*close)(struct trace_mode *mode, struct engine_totals *totals);
};

#endif
