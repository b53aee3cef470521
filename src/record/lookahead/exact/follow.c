// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/exact/follow.h"

#include <sys/prctl.h>

#include "record/lookahead/exact/predict.h"
#include "record/lookahead/exact/remote_writes.h"
#include "record/lookahead/exact/turns.h"

/* A stop, and what has been found out about it. */
struct event {
	const struct stop *stop;
	enum breakpoint_hit hit;
	enum signal_kind signal_kind; /* these two at a signal that is the program's */
	siginfo_t signal;
};

static bool is_signal(const struct exact_thread *thread)
{
	return thread->tracee->signal != 0;
}

/* ---- In a stretch or a step */

/* A handler should not find itself in a call that began after its signal came. */
static void hold_signal(struct exact *exact, struct exact_thread *thread, const struct event *event)
{
	const struct prediction *prediction = &process_of(thread)->prediction;

	if (!held_signals_hold(&thread->signals, thread->tracee, &event->signal) ||
	    thread->state != THREAD_RUNNING || thread->goal != 0 ||
	    arch_pc(&event->stop->state.regs) == prediction->ip)
		return;
	if (breakpoint_set(&thread->breakpoint, exact->tracees, thread->tracee, prediction->ip, 1))
		thread->goal = prediction->ip;
}

static bool takes_signal_first(const struct exact_thread *thread, const struct stop *stop)
{
	return is_signal(thread) && !is_owed_a_stretch(thread) &&
	       (thread->gives_way || process_of(thread)->prediction.counts.count == 0) &&
	       arch_pc(&stop->state.regs) == arch_pc(&thread->stopped.regs);
}

/* False if the stretch or step is over. */
static bool goes_on(struct exact *exact, struct exact_thread *thread, const struct event *event)
{
	const struct stop *stop = event->stop;

	if (event->hit == BREAKPOINT_REACHED || stop->kind == STOP_SYSCALL_ENTRY ||
	    (is_signal(thread) && event->signal_kind == SIGNAL_FAULT)) {
		turns_finish(exact, thread, stop);
		return false;
	}
	if (stop_repeats_call(stop) || takes_signal_first(thread, stop)) {
		if (thread->state == THREAD_RUNNING)
			predict_abandon(thread);
		turns_set_state(exact, thread, THREAD_IN_KERNEL);
		return false;
	}
	if (is_signal(thread) && event->signal_kind != SIGNAL_JOB_CONTROL)
		hold_signal(exact, thread, event);
	return true;
}

/* ---- System calls */

static void write_accounts(const struct traced_process *process)
{
	const struct tracee *tracee;

	LIST_FOREACH(tracee, &process->threads, siblings) {
		struct exact_thread *thread = tracee->data;

		if (thread->account.ledger)
			account_write(&thread->account);
	}
}

static bool renames(const struct syscall *call)
{
	return call->number == SYS_prctl && (int)call->args[0] == PR_SET_NAME;
}

static void enter_call(struct exact *exact, struct exact_thread *thread, const struct stop *stop)
{
	const struct tracee *tracee = thread->tracee;
	const struct syscall_caller caller = {tracee->process->pid, tracee->tid,
	                                      maps_of(thread)->memory};
	struct syscall *call = &thread->call;

	*call = stop_syscall(stop);
	thread->in_call = true;
	syscall_effects_describe(&thread->effects, &caller, call);
	process_of(thread)->is_ending |= call->number == SYS_exit_group;
	if (call->number == SYS_execve || call->number == SYS_execveat || renames(call) ||
	    memory_sync_loses_code(maps_of(thread), call))
		write_accounts(tracee->process);
	if (!thread->effects.is_exclusive)
		turns_give_up(thread);
	else if (thread->effects.may_sleep)
		turns_expect_sleep(exact, thread);
}

static void note_affinity(const struct exact *exact, struct exact_thread *caller, pid_t tid)
{
	const struct tracee *target = tracees_find_thread(exact->tracees, tid);

	(target ? (struct exact_thread *)target->data : caller)->may_have_moved = true;
}

/* A handler that has been entered meanwhile hides the result. */
static void leave_call(const struct exact *exact, struct exact_thread *thread,
                       const struct stop *stop)
{
	struct syscall *call = &thread->call;
	struct syscall ended;

	call->result = arch_get_syscall(thread->tracee->tid, &stop->state.regs, &ended)
	                       ? ended.result
	                       : -EINTR;
	thread->in_call = false;
	syscall_effects_narrow(&thread->effects, call->result);
	memory_sync_note_call(&process_of(thread)->memory, maps_of(thread), call, &thread->effects);
	remote_writes_note(exact->tracees, thread->tracee->tid, call);
	process_of(thread)->is_ending &= call->number != SYS_exit_group; /* seccomp can refuse it */
	if (call->number == SYS_rseq && call->result == 0)
		thread->rseq = thread->effects.writes[0];
	if (call->number == SYS_sched_setaffinity)
		note_affinity(exact, thread, (pid_t)call->args[0]);
	if (call->number == SYS_rt_sigreturn) {
		thread->loop = thread->interrupted_loop;
		thread->interrupted_loop = (struct flat_loop){0};
	}
	thread->has_just_returned = call->number == SYS_rt_sigreturn && thread->took_foreign_signal;
	thread->returns_in_vain += thread->has_just_returned;
}

/* ---- Between stretches */

static void join(struct exact *exact, struct exact_thread *thread, const struct stop *stop)
{
	const struct tracee *tracee = thread->tracee;
	const bool has_run_unseen = thread->state == THREAD_JOINING || stop->was_interrupted ||
	                            thread->breakpoint.event_is_enabled;

	breakpoint_clear(&thread->breakpoint, tracee->tid);
	if (has_run_unseen)
		memory_sync_reset(&process_of(thread)->memory, maps_of(thread));
	if (!thread->account.ledger)
		account_open(&thread->account, &exact->ledger, tracee->process->pid, tracee->tid);
	thread->rseq = memory_sync_find_rseq(tracee->tid);
	turns_set_state(exact, thread, THREAD_IN_KERNEL);
}

/* With an interrupt pending, the thread stops again before its first instruction. */
static void resume_in_kernel(struct exact *exact, struct exact_thread *thread)
{
	tracee_interrupt(thread->tracee);
	turns_set_state(exact, thread, THREAD_IN_KERNEL);
	tracee_resume(exact->tracees, thread->tracee, true);
}

/* The parent hears of a stop only when every thread has taken part in it. */
static void let_siblings_stop(struct exact *exact, const struct exact_thread *thread)
{
	const struct tracee *tracee;

	LIST_FOREACH(tracee, &thread->tracee->process->threads, siblings)
		if (((struct exact_thread *)tracee->data)->state == THREAD_READY)
			resume_in_kernel(exact, tracee->data);
}

static bool knows_registers(const struct exact_thread *thread, const struct stop *stop)
{
	return !arch_hides_register(&stop->state.regs) ||
	       (thread->call_was_predicted && arch_in_syscall(&stop->state.regs));
}

static void become_ready(struct exact *exact, struct exact_thread *thread, const struct stop *stop)
{
	if (!knows_registers(thread, stop)) {
		resume_in_kernel(exact, thread);
		return;
	}
	thread->call_was_predicted = false;
	if (thread->in_call && renames(&thread->call))
		tracees_check_name(exact->tracees, thread->tracee, stop->noticed_at);
	if (thread->in_call)
		leave_call(exact, thread, stop);
	thread->stopped = stop->state;
	arch_reveal_register(&thread->stopped.regs, &thread->before_call);
	account_move(&thread->account, arch_pc(&stop->state.regs));
	turns_set_state(exact, thread, THREAD_READY);
}

static void settle(struct exact *exact, struct exact_thread *thread, const struct event *event)
{
	const struct stop *stop = event->stop;

	held_signals_resend(&thread->signals, thread->tracee);
	if (thread->is_taking_signal)
		memory_sync_note_frame(&process_of(thread)->memory, arch_sp(&stop->state.regs));
	thread->is_taking_signal = is_signal(thread);
	if (is_signal(thread)) {
		thread->has_just_returned = false;
		thread->interrupted_loop = thread->loop;
		thread->took_foreign_signal = event->signal_kind == SIGNAL_FOREIGN;
		resume_in_kernel(exact, thread);
		return;
	}
	if (stop->kind == STOP_SYSCALL_ENTRY && !thread->in_call)
		enter_call(exact, thread, stop);
	if (!thread->tracee->in_syscall && stop->kind != STOP_GROUP && !stop_repeats_call(stop)) {
		become_ready(exact, thread, stop);
		return;
	}
	if (!thread->tracee->in_syscall) {
		/* Making the call again runs its instruction again. */
		breakpoint_clear(&thread->breakpoint, thread->tracee->tid);
		turns_give_up(thread);
	}
	tracee_resume(exact->tracees, thread->tracee, true);
}

void follow_stop(struct exact *exact, struct exact_thread *thread, const struct stop *stop)
{
	struct event event = {
		.stop = stop,
		.hit = breakpoint_note_stop(&thread->breakpoint, thread->tracee, stop),
	};

	if (thread->state == THREAD_FREE || thread->state == THREAD_JOINING)
		join(exact, thread, stop);
	thread->account.time = stop->noticed_at;
	if (is_signal(thread))
		event.signal_kind =
			held_signals_examine(&thread->signals, thread->tracee, &event.signal);
	if (stop->kind == STOP_GROUP)
		let_siblings_stop(exact, thread);
	if ((thread->state == THREAD_RUNNING || thread->state == THREAD_STEPPING) &&
	    goes_on(exact, thread, &event))
		breakpoint_resume(&thread->breakpoint, exact->tracees, thread->tracee);
	else
		settle(exact, thread, &event);
}
