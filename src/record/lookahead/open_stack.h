/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One sampled stack in the making.
 *
 * The executor cannot make a system call. So at one the stack stays open: the thread takes the
 * predicted branches itself and stops at the call, the kernel makes it, and the executor goes on
 * from the registers that it leaves. If those are a signal handler's, or those that a handler
 * returns to, that counts as a branch from the call.
 *
 * Only a signal that the call raised or waited for is followed like that. Any other has most likely
 * come in one of the stack's pauses, which last far longer than its branches. So its handler is
 * left out, like that of a signal which finds the stack finished.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_OPEN_STACK_H
#define BRREC_RECORD_LOOKAHEAD_OPEN_STACK_H

#include "record/lookahead/trace/tracees.h"

/* Where the stack's thread is. */
enum stack_phase {
	STACK_CLOSED,
	STACK_ON_THE_WAY, /* to the call at `ip` */
	STACK_IN_HANDLER, /* of a signal that came on that way, at `place` */
	STACK_IN_CALL,    /* it stops again, by an interrupt if need be, before it runs on */
	STACK_RETURNING,  /* to `place`, where it stops unless another thread takes the signal */
};

struct thread_place {
	uint64_t pc;
	uint64_t sp;
};

/* A zeroed one is closed. */
struct open_stack {
	enum stack_phase phase;
	struct branch_entry *entries; /* the caller's; `depth` of them, filled from the end */
	size_t depth;
	size_t offset; /* how many branches after its tick it begins */
	size_t count;
	size_t skip; /* of the offset, what is still to be run */
	bool skip_is_shortened;
	size_t calls_left; /* that may be followed */
	bool is_retaken;   /* one that diverged has been thrown away for it */
	uint64_t ip;       /* where the stack ends so far */
	arch_regs regs;    /* before the call that it waits for */
	bool is_predicted; /* those two are of the call that the thread makes */
	struct thread_place place;
	long call_number; /* that it is in, or -1 */
	size_t ticks_on_the_way;
	size_t handler_calls;
	enum branch_type transfer; /* that the kernel has made from the call, or BRANCH_UNKNOWN */
	const char *why_short;     /* once it is closed; NULL if it reached its depth */
};

/*
 * The thread is held in all of these, and may get an interrupt. Afterwards, resume it to its next
 * call if the stack is open.
 */

/* Runs from the thread's tick. The caller has set `entries`, `depth` and `offset`, and no more. */
void open_stack_begin(struct open_stack *stack, struct executor *executor, struct tracee *thread,
                      const struct stop *stop);
/* Call it at each of the thread's stops while the stack is open. */
void open_stack_follow(struct open_stack *stack, struct executor *executor, struct tracees *tracees,
                       struct tracee *thread, const struct stop *stop);
/*
 * Call it first if that stop is a tick. False if the thread has run so long since the prediction
 * that it must have gone another way.
 */
bool open_stack_outlasts_tick(struct open_stack *stack);
/* `why_short` is a static string, or NULL at the thread's exit or exec. */
void open_stack_close(struct open_stack *stack, const char *why_short);

static inline bool open_stack_is_open(const struct open_stack *stack)
{
	return stack->phase != STACK_CLOSED;
}

/* Its `count` entries, newest first. */
static inline struct branch_entry *open_stack_newest(const struct open_stack *stack)
{
	return stack->entries + stack->depth - stack->count;
}

#endif
