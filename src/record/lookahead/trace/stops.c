// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/trace/stops.h"

#include <signal.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/macros.h"

#define RECENT_NS (200 * NS_PER_MS)

/* An event that has a limit on its overflows gives POLL_HUP for the last. */
static bool is_tick(pid_t tid, int signal)
{
	siginfo_t info;

	return signal == SIGSTOP && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
	       (info.si_code == POLL_IN || info.si_code == POLL_HUP);
}

static enum stop_kind classify(const struct tracee *known, pid_t tid, int status)
{
	const int signal = WSTOPSIG(status);

	switch (status >> 16) {
	case 0:
		if (signal == (SIGTRAP | 0x80))
			return known && known->in_syscall ? STOP_SYSCALL_EXIT : STOP_SYSCALL_ENTRY;
		return is_tick(tid, signal) ? STOP_TICK : STOP_SIGNAL;
	case PTRACE_EVENT_STOP:
		return signal == SIGTRAP ? STOP_TRAP : STOP_GROUP;
	case PTRACE_EVENT_EXEC:
		return STOP_EXEC;
	case PTRACE_EVENT_EXIT:
		return STOP_EXITING;
	default:
		return STOP_CLONED;
	}
}

/* Sending a stop signal discards a pending SIGCONT, so the mode must know of one that matters. */
static void note_sigcont(struct tracees *tracees, const struct tracee *thread)
{
	struct procfs_status status;
	const bool awaited =
		procfs_read_status(thread->tid, &status) &&
		procfs_has_signal(status.process_pending | status.thread_pending, SIGCONT) &&
		procfs_has_signal(status.caught | status.blocked, SIGCONT);

	if (thread->process->awaits_sigcont == awaited)
		return;
	thread->process->awaits_sigcont = awaited;
	tracees_note_change(tracees, thread->process);
}

static bool is_ignored(pid_t tid, int signal)
{
	const bool by_default =
		signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
	struct procfs_status status;

	return procfs_read_status(tid, &status) &&
	       (procfs_has_signal(status.ignored, signal) ||
	        (by_default && !procfs_has_signal(status.caught, signal)));
}

static void note_signal(struct tracee *thread, uint64_t now)
{
	if (now > thread->signalled_at + RECENT_NS)
		sigemptyset(&thread->recent_signals);
	sigaddset(&thread->recent_signals, thread->signal);
	thread->signalled_at = now;
}

bool stops_is_pestered(const struct tracee *thread, uint64_t now)
{
	if (now > thread->signalled_at + RECENT_NS)
		return false;
	for (int signal = 1; signal < NSIG; signal++)
		if (sigismember(&thread->recent_signals, signal) == 1 &&
		    is_ignored(thread->tid, signal))
			return true;
	return false;
}

static void mend_call(const struct tracees *tracees, struct tracee *thread, struct stop *stop)
{
	const pid_t tid = thread->tid;
	const struct syscall_caller caller = {thread->process->pid, tid,
	                                      thread->process->maps.memory};
	const bool may_follow = !tracees->is_hurried;
	arch_regs *regs = &stop->state.regs;
	struct repair *repair = &thread->repair;

	switch (stop->kind) {
	case STOP_TICK:
	case STOP_TRAP:
		if (!thread->cut_nothing)
			repair_at_quiet_stop(repair, &caller, regs, may_follow);
		break;
	case STOP_SIGNAL:
		if (repair_is_concerned(repair, tid, regs) && is_ignored(tid, thread->signal) &&
		    !repair_is_ended_by(repair, tid, regs, thread->signal)) {
			repair_at_quiet_stop(repair, &caller, regs, may_follow);
		} else {
			repair_at_real_stop(repair, tid, regs);
			arch_note_signal(tid, regs, &thread->history);
		}
		break;
	case STOP_GROUP:
		repair_at_real_stop(repair, tid, regs);
		break;
	case STOP_SYSCALL_ENTRY:
	case STOP_SYSCALL_EXIT:
		if (repair->phase != REPAIR_NONE)
			thread->interrupted = repair_at_syscall_stop(repair, tid, regs);
		else if (stop->was_interrupted)
			tracee_interrupt(
				thread); /* it still cuts the call, and only a trap can mend */
		stop->mending = thread->interrupted && stop->kind == STOP_SYSCALL_EXIT;
		break;
	default:
		break;
	}
	repair_mask_signals(repair, tid, thread->signal);
	stop->mending |= repair->phase != REPAIR_NONE;
}

static struct tracee *follow_exec(struct tracees *tracees, pid_t pid, const struct stop *stop)
{
	unsigned long former_tid = (unsigned long)pid;

	(void)ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid);
	return tracees_note_exec(tracees, pid, (pid_t)former_tid,
	                         arch_is_native(&stop->state.regs));
}

static bool may_tell_of_sigcont(const struct tracee *thread, const struct stop *stop)
{
	return stop->kind == STOP_TRAP ? !stop->was_interrupted || thread->process->awaits_sigcont
	                               : thread->signal == SIGCONT;
}

static enum call_stop call_stop_of(enum stop_kind kind)
{
	static const enum call_stop kinds[] = {
		[STOP_TICK] = CALL_STOP_OUTSIDE,        [STOP_TRAP] = CALL_STOP_UNKNOWN,
		[STOP_SIGNAL] = CALL_STOP_UNKNOWN,      [STOP_GROUP] = CALL_STOP_UNKNOWN,
		[STOP_SYSCALL_ENTRY] = CALL_STOP_ENTRY, [STOP_SYSCALL_EXIT] = CALL_STOP_EXIT,
		[STOP_EXEC] = CALL_STOP_OUTSIDE,        [STOP_CLONED] = CALL_STOP_EVENT,
		[STOP_EXITING] = CALL_STOP_OUTSIDE,
	};

	return kinds[kind];
}

/* From these stops the kernel takes every waiting signal, before the thread makes another call. */
static bool can_detach_at(const struct tracee *thread, enum stop_kind kind)
{
	return (kind == STOP_TRAP || kind == STOP_SIGNAL || kind == STOP_TICK ||
	        kind == STOP_GROUP) &&
	       !repair_must_be_finished(&thread->repair) && !tracee_has_tick_in_flight(thread);
}

static void note_stop(struct tracees *tracees, struct tracee *thread, struct stop *stop, int signal)
{
	struct traced_process *process = thread->process;

	stop->was_interrupted = thread->interrupted;
	thread->interrupted = false;
	thread->group_stopped = stop->kind == STOP_GROUP;
	thread->in_syscall = stop->kind == STOP_SYSCALL_ENTRY || stop->kind == STOP_EXEC ||
	                     stop->kind == STOP_CLONED;
	thread->signal = signal;
	if (signal != 0)
		note_signal(thread, stop->noticed_at);
	if (!process->skipped && !arch_is_native(&stop->state.regs)) {
		inspect_tell_32_bit(&tracees->inspector, process->pid);
		process->skipped = true;
		tracees_note_change(tracees, process);
	}
	arch_note_stop(&stop->state, &thread->history, process->maps.memory,
	               call_stop_of(stop->kind));
	mend_call(tracees, thread, stop);
	thread->history.regs = stop->state.regs;
	thread->cut_nothing = false;
	if (thread->release == RELEASE_AT_STOP && can_detach_at(thread, stop->kind))
		thread->release = RELEASE_NOW;
}

void stops_handle(struct tracees *tracees, pid_t tid, int status, uint64_t not_before)
{
	struct stop stop = {.noticed_at = clock_now_ns(), .not_before = not_before};
	struct tracee *const known = tracees_find_thread(tracees, tid);

	if (!WIFSTOPPED(status)) {
		if (known)
			tracees_remove(tracees, known, DEPARTURE_EXIT);
		return;
	}
	stop.kind = classify(known, tid, status);
	if (!executor_thread_fetch(&stop.state, tid))
		return; /* it has been killed, and a wait will say so */

	const bool is_newborn = !known;
	const int signal = stop.kind == STOP_SIGNAL ? WSTOPSIG(status) : 0;
	struct tracee *thread = stop.kind == STOP_EXEC ? follow_exec(tracees, tid, &stop)
	                        : known                ? known
	                                               : tracees_add(tracees, tid, true);
	if (!thread) {
		(void)ptrace(PTRACE_DETACH, tid, NULL, (long)signal);
		return;
	}
	note_stop(tracees, thread, &stop, signal);
	if (!is_newborn && may_tell_of_sigcont(thread, &stop))
		note_sigcont(tracees, thread);
	thread->held = true;
	tracees->mode->ops->stopped(tracees->mode, thread, &stop);
	if (stop.kind == STOP_EXEC)
		inspect_leak_sanitizer(&tracees->inspector, tid);
}

uint64_t stops_end_overdue_waits(struct tracees *tracees)
{
	const uint64_t now = clock_now_ns();

	if (now < tracees->next_repair_deadline)
		return tracees->next_repair_deadline;
	tracees->next_repair_deadline = TRACE_NEVER;
	for (size_t i = 0; i < tracees->threads.count; i++) {
		struct tracee *thread = tracees_thread_at(tracees, i);
		const uint64_t deadline = repair_deadline(&thread->repair);

		if (deadline > now)
			tracees->next_repair_deadline =
				MIN(tracees->next_repair_deadline, deadline);
		else if (!thread->held)
			tracee_interrupt(thread);
	}
	return tracees->next_repair_deadline;
}
