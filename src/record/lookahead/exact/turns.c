// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/exact/turns.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/number.h"
#include "record/lookahead/exact/exact.h"
#include "record/lookahead/exact/predict.h"

#define INSPECTION_INTERVAL_NS (10 * NS_PER_MS)
#define SLEEP_INSPECTION_INTERVAL_NS (100 * NS_PER_US)
#define LONGEST_DISK_WAIT_NS NS_PER_SECOND

void turns_give_up(struct exact_thread *thread)
{
	struct turn *turn = &process_of(thread)->turn;

	if (turn->holder == thread)
		turn->holder = NULL;
}

static void inspect_every(struct exact *exact, struct turn *turn, uint64_t interval_ns)
{
	turn->interval_ns = interval_ns;
	exact->next_inspection_at = MIN(exact->next_inspection_at, clock_now_ns() + interval_ns);
}

void turns_expect_sleep(struct exact *exact, const struct exact_thread *thread)
{
	inspect_every(exact, &process_of(thread)->turn, SLEEP_INSPECTION_INTERVAL_NS);
}

void turns_set_state(struct exact *exact, struct exact_thread *thread, enum thread_state state)
{
	struct exact_process *process = process_of(thread);

	if (thread->state == THREAD_READY)
		TAILQ_REMOVE(&exact->ready, thread, queue);
	process->joining -= thread->state == THREAD_JOINING;
	thread->state = state;
	process->joining += state == THREAD_JOINING;
	if (state == THREAD_READY)
		TAILQ_INSERT_TAIL(&exact->ready, thread, queue);
	if (state == THREAD_READY || state == THREAD_FREE || state == THREAD_JOINING)
		turns_give_up(thread);
}

/* An interrupt would cut its call short, and a transfer that stays blocked cannot be mended. */
static bool await_return(struct exact *exact, struct exact_thread *thread)
{
	const struct tracee *tracee = thread->tracee;
	const uint64_t address =
		thread->state == THREAD_FREE ? procfs_read_return_address(tracee->tid) : 0;

	return address != 0 && !tracee->group_stopped &&
	       breakpoint_set_event(&thread->breakpoint, exact->tracees, tracee, address) &&
	       procfs_read_return_address(tracee->tid) == address;
}

void turns_call_in(struct exact *exact, struct exact_thread *thread)
{
	if (!await_return(exact, thread))
		tracee_interrupt(thread->tracee);
	turns_set_state(exact, thread, THREAD_JOINING);
}

/* ---- The beginning of a stretch */

static void tell_of_limit(struct exact *exact)
{
	if (!exact->told_of_limit)
		exact->notice("the copy of the program's memory has reached its limit of %s; the "
		              "counts stay exact, but the run gets slower",
		              number_bytes(exact_copy_limit()).text);
	exact->told_of_limit = true;
}

/* Without a breakpoint the thread can still come to a fault or a call there. */
static void aim(struct exact *exact, struct exact_thread *thread, uint64_t goal, uint64_t hits)
{
	thread->goal = goal;
	hits -= goal == arch_pc(&thread->stopped.regs) && thread->breakpoint.is_suspended;
	if (goal == 0 ||
	    !breakpoint_set(&thread->breakpoint, exact->tracees, thread->tracee, goal, hits))
		breakpoint_clear(&thread->breakpoint, thread->tracee->tid);
}

static const char *name_hurdle(const struct exact_thread *thread, enum executor_stop stop)
{
	if (stop == EXECUTOR_STOP_MEMORY &&
	    faccessat(AT_FDCWD, procfs_path(thread->tracee->tid, "mem").text, R_OK, AT_EACCESS) !=
	            0)
		return "not dumpable so needs root";
	return executor_stop_name(stop);
}

static void start_run(struct exact *exact, struct exact_thread *thread, uint64_t hits)
{
	const struct prediction *prediction = &process_of(thread)->prediction;

	if (prediction->is_out_of_pages)
		tell_of_limit(exact);
	if (prediction->stop == EXECUTOR_STOP_SYSCALL) {
		aim(exact, thread, 0, 0);
		turns_set_state(exact, thread, THREAD_RUNNING);
	} else if (prediction->counts.count > 0 ||
	           prediction->ip != arch_pc(&thread->stopped.regs)) {
		aim(exact, thread, prediction->ip, hits);
		turns_set_state(exact, thread, THREAD_RUNNING);
	} else {
		predict_abandon(thread);
		thread->hurdle = name_hurdle(thread, prediction->stop);
		aim(exact, thread, prediction->after_ip, 1);
		turns_set_state(exact, thread, THREAD_STEPPING);
	}
}

static void start(struct exact *exact, struct exact_thread *thread)
{
	struct exact_process *process = process_of(thread);
	const uint64_t began_at = clock_now_ns();
	struct error err;
	uint64_t hits;

	turns_set_state(exact, thread, THREAD_IN_KERNEL);
	memory_sync_note_write(&process->memory, thread->rseq);
	memory_sync_catch_up(&process->memory, &exact->tracees->tracker, thread->tracee,
	                     thread->account.time);
	record_queue_post(exact->ledger.queue);
	thread->gives_way = !is_owed_a_stretch(thread) && tracee_has_signal_waiting(thread->tracee);
	if (!predict_stretch(exact, thread, &hits)) {
		error_no_memory(&err);
		tracees_fail(exact->tracees, &err);
		return;
	}
	start_run(exact, thread, hits);
	thread->may_have_moved = false;

	const uint64_t now = clock_now_ns();
	process->turn = (struct turn){
		.holder = thread,
		.began_at = now,
		.watchdog = watchdog_for(now - began_at, hits),
	};
	inspect_every(exact, &process->turn, INSPECTION_INTERVAL_NS);
	breakpoint_resume(&thread->breakpoint, exact->tracees, thread->tracee);
	account_add_up(&thread->account);
}

bool turns_start_next(struct exact *exact)
{
	struct exact_thread *thread;

	TAILQ_FOREACH(thread, &exact->ready, queue)
	{
		const struct exact_process *process = process_of(thread);

		if (!process->turn.holder && process->joining == 0 && !process->is_ending) {
			start(exact, thread);
			return true;
		}
	}
	return false;
}

/* ---- Its end */

/* Without memory the list is short, and the stretch may go unconfirmed. */
static const address_ranges *list_foreign_writes(struct exact *exact, const struct tracee *tracee)
{
	const struct exact_process *process = tracee->process->data;
	address_ranges *foreign = &exact->foreign;
	const struct tracee *sibling;

	foreign->count = 0;
	array_for_each(range, &process->memory.written)
		(void)array_push(foreign, *range);
	LIST_FOREACH(sibling, &tracee->process->threads, siblings) {
		const struct exact_thread *other = sibling->data;

		(void)array_push(foreign, other->rseq);
		for (size_t i = 0; other->in_call && i < other->effects.count; i++)
			(void)array_push(foreign, other->effects.writes[i]);
	}
	return foreign;
}

static void reject(struct exact_thread *thread)
{
	stretch_abandon(maps_of(thread)->memory);
	memory_sync_reset(&process_of(thread)->memory, maps_of(thread));
	account_reject(&thread->account);
}

static void finish_stretch(struct exact *exact, struct exact_thread *thread,
                           const struct stop *stop)
{
	struct prediction *prediction = &process_of(thread)->prediction;
	struct executor_thread state = stop->state;

	if (stop->kind == STOP_SYSCALL_ENTRY)
		arch_rewind_syscall(&state.regs, &prediction->known);

	const bool agrees = stretch_confirm(maps_of(thread)->memory, &state, prediction,
	                                    list_foreign_writes(exact, thread->tracee));

	thread->call_was_predicted = agrees && stop->kind == STOP_SYSCALL_ENTRY;
	thread->before_call = prediction->regs;
	if (agrees)
		account_confirm(&thread->account, prediction, arch_pc(&stop->state.regs));
	else
		reject(thread);
	if (exact->writes_each_stretch)
		account_write(&thread->account);
}

static void lose_step(struct exact *exact, struct exact_thread *thread)
{
	account_move(&thread->account, 0);
	ledger_note_unfollowed(&exact->ledger, thread->hurdle);
	memory_sync_reset(&process_of(thread)->memory, maps_of(thread));
}

static void finish_step(struct exact *exact, struct exact_thread *thread, const struct stop *stop)
{
	struct exact_process *process = process_of(thread);
	const uint64_t pc = arch_pc(&stop->state.regs);
	const bool has_faulted = stop->kind == STOP_SIGNAL && pc == thread->account.pc;

	if (!has_faulted && pc != thread->goal) {
		lose_step(exact, thread);
		return;
	}
	thread->account.pc = pc;
	/* What faults has written nothing, unless it works piece by piece. */
	process->memory.written_anywhere |= !has_faulted || process->turn.holder != thread ||
	                                    process->prediction.loose.count > 0;
}

void turns_finish(struct exact *exact, struct exact_thread *thread, const struct stop *stop)
{
	(thread->state == THREAD_RUNNING ? finish_stretch : finish_step)(exact, thread, stop);
	if (thread->has_just_returned)
		thread->returns_in_vain = 0;
	thread->has_just_returned = false;
	turns_set_state(exact, thread, THREAD_IN_KERNEL);
}

/* ---- Threads that keep others waiting */

static bool is_blocked(const struct procfs_stat *stat, uint64_t waited_ns)
{
	return stat->state == 'S' || stat->state == 'Z' ||
	       (stat->state == 'D' && waited_ns > LONGEST_DISK_WAIT_NS);
}

/* A thread that exits first among several is not reported, and wakes its joiner. */
static void leave_blocked(struct exact_thread *thread, bool has_exited)
{
	struct memory_sync *memory = &process_of(thread)->memory;

	memory->written_anywhere |= has_exited;
	for (size_t i = 0; thread->in_call && i < thread->effects.count; i++)
		memory_sync_note_write(memory, thread->effects.writes[i]);
	turns_give_up(thread);
}

static void inspect_holder(struct exact *exact, struct exact_thread *thread, uint64_t now)
{
	struct turn *turn = &process_of(thread)->turn;
	struct procfs_stat stat;

	if (now < turn->began_at + turn->interval_ns || thread->tracee->group_stopped ||
	    !procfs_read_stat(thread->tracee->tid, &stat))
		return;

	const bool has_strayed =
		watchdog_has_expired(&turn->watchdog, stat.user_ns + stat.system_ns,
	                             breakpoint_hit_count(&thread->breakpoint));
	const bool blocked = is_blocked(&stat, now - turn->began_at);

	if (thread->state == THREAD_RUNNING && (has_strayed || (blocked && stat.state != 'Z'))) {
		reject(thread);
		turns_call_in(exact, thread);
	} else if (thread->state == THREAD_STEPPING && has_strayed) {
		lose_step(exact, thread);
		turns_call_in(exact, thread);
	} else if (thread->state != THREAD_RUNNING && blocked) {
		leave_blocked(thread, stat.state == 'Z');
	}
}

/* It runs no code of its own until it has stopped, so the others need not wait for it. */
static void inspect_joiner(struct exact *exact, struct exact_thread *thread)
{
	struct procfs_stat stat;

	if (procfs_read_stat(thread->tracee->tid, &stat) && stat.state != 'R' && stat.state != 't')
		turns_set_state(exact, thread, THREAD_FREE);
}

uint64_t turns_inspect(struct exact *exact, uint64_t now)
{
	if (now < exact->next_inspection_at)
		return exact->next_inspection_at;
	exact->next_inspection_at = TRACE_NEVER;
	for (size_t i = 0; i < exact->tracees->threads.count; i++) {
		struct exact_thread *thread = tracees_thread_at(exact->tracees, i)->data;
		const struct turn *turn = &process_of(thread)->turn;

		if (thread->state == THREAD_JOINING)
			inspect_joiner(exact, thread);
		else if (turn->holder == thread)
			inspect_holder(exact, thread, now);
		if (thread->state == THREAD_JOINING || turn->holder == thread)
			exact->next_inspection_at =
				MIN(exact->next_inspection_at,
			            now + (turn->holder == thread ? turn->interval_ns
			                                          : INSPECTION_INTERVAL_NS));
	}
	return exact->next_inspection_at;
}
