// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/open_stack.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/macros.h"

/* A loop with so many calls among the skipped branches is short, and has been gone round often. */
#define MOST_SKIPPED_CALLS 12
#define FEWEST_CALLS 16
#define BRANCHES_PER_CALL 2
/* A handler that has made more is taken to have jumped elsewhere. */
#define MOST_HANDLER_CALLS 16

/* ---- Filling it */

void open_stack_close(struct open_stack *stack, const char *why_short)
{
	stack->phase = STACK_CLOSED;
	stack->why_short = why_short;
}

static void start_recording(struct open_stack *stack)
{
	stack->skip = 0;
	stack->calls_left = MAX(stack->depth / BRANCHES_PER_CALL, FEWEST_CALLS);
}

static void start_skipping(struct open_stack *stack)
{
	stack->count = 0;
	stack->skip = stack->offset;
	stack->skip_is_shortened = false;
	stack->calls_left = MOST_SKIPPED_CALLS;
	if (stack->skip == 0)
		start_recording(stack);
}

/*
 * To begin right at this call would keep every stack in step with its tick. So what is left to skip
 * is cut, once, to a random part of what has been skipped.
 */
static void shorten_skip(struct open_stack *stack)
{
	const size_t skipped = stack->offset - stack->skip;

	stack->skip = stack->skip_is_shortened || skipped == 0 ? 0 : stack->skip % skipped;
	stack->skip_is_shortened = true;
	stack->calls_left = MOST_SKIPPED_CALLS;
	if (stack->skip == 0)
		start_recording(stack);
}

/* False if that closes the stack. */
static bool spend_call(struct open_stack *stack)
{
	if (stack->calls_left == 0 && stack->skip > 0)
		shorten_skip(stack);
	if (stack->calls_left == 0) {
		open_stack_close(stack, "too many system calls");
		return false;
	}
	stack->calls_left--;
	return true;
}

static struct executor_result skip_and_record(struct open_stack *stack, struct executor *executor)
{
	struct executor_result result;

	if (stack->skip > 0) {
		result = executor_run(executor, NULL, stack->skip);
		stack->skip -= result.count;
		if (stack->skip == 0)
			start_recording(stack);
		if (result.stop != EXECUTOR_STOP_DEPTH)
			return result;
	}
	result = executor_run(executor, stack->entries, stack->depth - stack->count);
	stack->count += result.count;
	memmove(open_stack_newest(stack), stack->entries, result.count * sizeof(*stack->entries));
	return result;
}

static void run(struct open_stack *stack, struct executor *executor, const struct tracee *thread,
                const struct stop *stop)
{
	struct executor_thread state = stop->state;

	arch_reveal_register(&state.regs, &stack->regs);
	executor_begin(executor, thread->process->maps.memory, &state);

	const struct executor_result result = skip_and_record(stack, executor);
	stack->ip = result.ip;
	stack->is_predicted = true;
	stack->transfer = BRANCH_UNKNOWN;
	if (stack->count == stack->depth) {
		open_stack_close(stack, NULL);
	} else if (result.stop != EXECUTOR_STOP_SYSCALL) {
		open_stack_close(stack, executor_stop_name(result.stop));
	} else if (spend_call(stack)) {
		stack->phase = STACK_ON_THE_WAY;
		stack->ticks_on_the_way = 0;
		stack->regs = state.regs;
		executor_final_registers(executor, &stack->regs);
	}
}

/* ---- Where the thread is */

static struct thread_place place_of(const struct stop *stop)
{
	return (struct thread_place){arch_pc(&stop->state.regs), arch_sp(&stop->state.regs)};
}

static bool is_at(const struct stop *stop, struct thread_place place)
{
	return place_of(stop).pc == place.pc && place_of(stop).sp == place.sp;
}

static void enter_kernel(struct open_stack *stack, const struct stop *stop)
{
	stack->phase = STACK_IN_CALL;
	stack->place = place_of(stop);
	stack->call_number = stop_syscall(stop).number;
}

/* For a stack that is empty, and is to begin when the kernel lets the thread go on. */
static void begin_in_kernel(struct open_stack *stack, const struct stop *stop)
{
	enter_kernel(stack, stop);
	stack->ip = stack->place.pc;
	stack->is_predicted = false;
}

/*
 * The thread has not taken the branches that were predicted, so the stack begins anew from this
 * stop. A second failure is let stand: where they are common, hiding them would skew the counts.
 */
static void diverge(struct open_stack *stack, const struct stop *stop)
{
	if (stack->count > 0 && stack->is_retaken) {
		open_stack_close(stack, "diverged");
		return;
	}
	if (stack->count > 0) {
		stack->is_retaken = true;
		start_skipping(stack);
	}
	begin_in_kernel(stack, stop);
}

/* ---- On the way to a call */

/* One tick may fall on the way, however short that is. */
bool open_stack_outlasts_tick(struct open_stack *stack)
{
	stack->ticks_on_the_way +=
		stack->phase == STACK_ON_THE_WAY || stack->phase == STACK_IN_HANDLER;
	return stack->ticks_on_the_way <= 1;
}

static bool runs_handler(const struct tracee *thread)
{
	struct procfs_status status;

	return thread->signal != 0 && procfs_read_status(thread->tid, &status) &&
	       procfs_has_signal(status.caught, thread->signal);
}

/* Its sigreturn is charged for: in a stream of signals, those stops could starve the thread. */
static void enter_handler(struct open_stack *stack, const struct stop *stop)
{
	if (!spend_call(stack))
		return;
	if (is_at(stop, stack->place))
		stack->ticks_on_the_way = 0; /* earlier handlers have taken that time */
	stack->phase = STACK_IN_HANDLER;
	stack->place = place_of(stop);
	stack->handler_calls = 0;
}

static void follow_way(struct open_stack *stack, const struct tracee *thread,
                       const struct stop *stop)
{
	const struct thread_place call = {arch_pc_in_syscall(stack->ip), arch_sp(&stack->regs)};

	if (stop->kind == STOP_SYSCALL_ENTRY && is_at(stop, call)) {
		enter_kernel(stack, stop);
	} else if (stop->kind == STOP_SYSCALL_ENTRY || stop_repeats_call(stop)) {
		/* A late repair takes back the result that the executor has gone on from. */
		diverge(stack, stop);
	} else if (runs_handler(thread)) {
		enter_handler(stack, stop);
	}
}

/* A handler may send the thread elsewhere, as Go's does to preempt it, or never return. */
static void follow_handler(struct open_stack *stack, const struct stop *stop)
{
	/* Only sigreturn leaves no sign of itself in the registers. */
	const bool has_returned =
		stop->kind == STOP_SYSCALL_EXIT && !arch_in_syscall(&stop->state.regs);

	stack->handler_calls += stop->kind == STOP_SYSCALL_ENTRY;
	if (has_returned && is_at(stop, stack->place))
		stack->phase = STACK_ON_THE_WAY;
	else if (has_returned || stack->handler_calls > MOST_HANDLER_CALLS)
		diverge(stack, stop);
}

static void follow_return(struct open_stack *stack, const struct stop *stop)
{
	if (stop->kind != STOP_SYSCALL_ENTRY && is_at(stop, stack->place))
		stack->phase = STACK_IN_CALL;
	else
		diverge(stack, stop);
}

/* ---- In a call */

/* To be back at the call's own instruction is a restart, and no branch. */
static void record_transfer(struct open_stack *stack, uint64_t to)
{
	if (stack->transfer == BRANCH_UNKNOWN || stack->count == 0 || to == stack->ip)
		return;
	stack->count++;
	*open_stack_newest(stack) =
		(struct branch_entry){stack->ip, to, branch_flags_of_type(stack->transfer)};
}

static bool knows_registers(const struct open_stack *stack, const struct stop *stop)
{
	return !arch_hides_register(&stop->state.regs) ||
	       (stack->is_predicted && stack->transfer == BRANCH_UNKNOWN);
}

static bool may_send_or_unblock(long number)
{
	return number == SYS_kill || number == SYS_tkill || number == SYS_tgkill ||
	       number == SYS_rt_sigqueueinfo || number == SYS_rt_tgsigqueueinfo ||
	       number == NR_PIDFD_SEND_SIGNAL || number == SYS_rt_sigprocmask ||
	       number == SYS_rt_sigreturn;
}

/* Whether the call raised this stop's signal, or waited for it: else it has the pause to thank. */
static bool brings_signal(const struct open_stack *stack, const struct tracee *thread,
                          const struct stop *stop)
{
	const struct syscall call = stop_syscall(stop);
	siginfo_t info;

	if (arch_syscall_is_restarting(&stop->state.regs) ||
	    (call.number >= 0 && call.result == -EINTR))
		return true;
	if (thread->signal == SIGPIPE || thread->signal == SIGSYS || thread->signal == SIGXFSZ)
		return true;
	return may_send_or_unblock(stack->call_number) &&
	       ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) == 0 &&
	       (info.si_code == SI_USER || info.si_code == SI_TKILL || info.si_code == SI_QUEUE);
}

/* With an interrupt pending, the thread stops again before its first instruction. */
static void stop_again(struct tracee *thread)
{
	tracee_interrupt(thread);
	thread->cut_nothing = true;
}

static void leave_call(struct open_stack *stack, struct executor *executor,
                       const struct tracee *thread, const struct stop *stop)
{
	record_transfer(stack, stack->place.pc);
	run(stack, executor, thread, stop);
	if (open_stack_is_open(stack))
		follow_way(stack, thread, stop);
}

static void follow_call(struct open_stack *stack, struct executor *executor, struct tracee *thread,
                        const struct stop *stop)
{
	const bool is_signal = stop->kind == STOP_SIGNAL;

	if (!is_at(stop, stack->place))
		stack->transfer = stop->kind == STOP_SYSCALL_EXIT ? BRANCH_ERET : BRANCH_IRQ;
	stack->place = place_of(stop);
	if (!is_signal &&
	    (stop->kind == STOP_GROUP || arch_syscall_is_restarting(&stop->state.regs)))
		return;
	if (!is_signal && tracee_has_signal_waiting(thread))
		stack->phase = STACK_RETURNING;
	else if (is_signal ? brings_signal(stack, thread, stop) : !knows_registers(stack, stop))
		stop_again(thread);
	else
		leave_call(stack, executor, thread, stop);
}

/* ---- Mappings, which a call may change whether or not it was predicted */

/* A sample has one time, so all its addresses must mean the same code at that time. */
static bool unmaps_recorded_code(const struct open_stack *stack, const struct syscall *call)
{
	const struct unmapped_range range = process_maps_unmapped_by(call);
	const struct branch_entry *entries = open_stack_newest(stack);

	for (size_t i = 0; i < stack->count && range.size > 0; i++)
		if (entries[i].from - range.start < range.size ||
		    entries[i].to - range.start < range.size)
			return true;
	return false;
}

/* ---- The interface */

void open_stack_begin(struct open_stack *stack, struct executor *executor, struct tracee *thread,
                      const struct stop *stop)
{
	start_skipping(stack);
	if (arch_in_syscall(&stop->state.regs)) {
		begin_in_kernel(stack, stop);
		follow_call(stack, executor, thread, stop);
	} else {
		run(stack, executor, thread, stop);
	}
}

void open_stack_follow(struct open_stack *stack, struct executor *executor, struct tracees *tracees,
                       struct tracee *thread, const struct stop *stop)
{
	const struct syscall call = stop_syscall(stop);

	if (stop->kind == STOP_EXITING || stop->kind == STOP_EXEC)
		open_stack_close(stack, NULL);
	else if (stack->phase == STACK_ON_THE_WAY)
		follow_way(stack, thread, stop);
	else if (stack->phase == STACK_IN_HANDLER)
		follow_handler(stack, stop);
	else if (stack->phase == STACK_RETURNING)
		follow_return(stack, stop);

	if (!open_stack_is_open(stack) || stop->mending)
		return;
	if (stop->kind == STOP_SYSCALL_ENTRY && unmaps_recorded_code(stack, &call))
		open_stack_close(stack, "code unmapped");
	if (thread->in_syscall)
		return;
	process_maps_note_syscall(&tracees->tracker, &thread->process->maps, thread->tid, &call,
	                          stop->noticed_at);
	if (stack->phase == STACK_IN_CALL)
		follow_call(stack, executor, thread, stop);
}
