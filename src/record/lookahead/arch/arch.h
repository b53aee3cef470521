/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stopped thread's registers and system call, on any architecture. A thread that
 * the kernel has yet to let out of a call is shown behind its instruction, with the call's result.
 *
 * ptrace fails on a stopped thread only if that has been killed, which a wait will tell. So the
 * functions that write report nothing.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_ARCH_ARCH_H
#define BRREC_RECORD_LOOKAHEAD_ARCH_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include "record/lookahead/executor/executor.h"

/* From 424 on, all architectures number their calls alike. A host's headers may predate these. */
enum {
	NR_PIDFD_SEND_SIGNAL = 424,
	NR_IO_URING_SETUP = 425,
	NR_IO_URING_ENTER = 426,
	NR_PIDFD_OPEN = 434,
	NR_CLOSE_RANGE = 436,
	NR_PIDFD_GETFD = 438,
	NR_EPOLL_PWAIT2 = 441,
};

/* The kernel's own results, which only a tracer sees. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOHAND = 514,
	ERESTART_RESTARTBLOCK = 516,
};

#define ARCH_MOST_DWARF_REGISTERS 64

uint64_t arch_pc(const arch_regs *regs);
uint64_t arch_sp(const arch_regs *regs);
/* False for a 32-bit program, of which nothing else here is true. */
bool arch_is_native(const arch_regs *regs);
/* Lists what unwinding starts from, by DWARF number, and returns how many. */
size_t arch_dwarf_registers(const arch_regs *regs, uint64_t *values);
/*
 * The bits of a pointer that may hold a signature. The executor does not have the thread's keys,
 * and leaves them 0.
 */
uint64_t arch_signature_bits(void);

/* ---- Where a stop's registers do not tell all, those of earlier ones must. */

/* A zeroed one is of a thread that has not stopped yet. */
struct arch_history {
	arch_regs regs;           /* at the last stop, as the tracer left them */
	bool is_followed;         /* since then: it cannot have entered a call without a stop */
	unsigned calls_to_follow; /* before a handler is taken to be over */
	uint64_t handled_sp;      /* where a handler came between a call and its caller */
};

enum call_stop {
	CALL_STOP_OUTSIDE,
	CALL_STOP_ENTRY,
	CALL_STOP_EVENT, /* inside the call */
	CALL_STOP_EXIT,
	CALL_STOP_UNKNOWN, /* a signal or an interrupt: perhaps on the way back */
};

/* Completes the registers. Call it once at each stop, before all below. */
void arch_note_stop(struct executor_thread *thread, struct arch_history *history,
                    struct executor_process *memory, enum call_stop kind);
/* The signal at this stop is one that the program will notice. */
void arch_note_signal(pid_t tid, arch_regs *regs, struct arch_history *history);
/* Whether the thread must be resumed with PTRACE_SYSCALL. */
bool arch_follows_calls(const struct arch_history *history);

/* At a call's entry and exit the kernel may hide a register. Any other stop shows it. */
bool arch_hides_register(const arch_regs *regs);
/* Takes it from the registers that the thread had before the call. */
void arch_reveal_register(arch_regs *regs, const arch_regs *before);

/* ---- System calls */

struct syscall {
	long number; /* a SYS_ or NR_ constant */
	uint64_t args[6];
	long result; /* minus an errno value for a failure; nothing at the call's entry */
};

/* Whether the thread stopped in a system call: at its entry, its exit, or on its way back. */
bool arch_in_syscall(const arch_regs *regs);
/* Whether the kernel will make that call again, unless a signal's handler forbids it. */
bool arch_syscall_is_restarting(const arch_regs *regs);
/* That call. False if there is none, if it is of a foreign ABI, or if the pc is not just behind it.
 */
bool arch_get_syscall(pid_t tid, const arch_regs *regs, struct syscall *call);
/* The pc of a thread in the call whose instruction is at `address`. */
uint64_t arch_pc_in_syscall(uint64_t address);
/*
 * The number of the call that every architecture has in place of this one, and that begins with the
 * same arguments: epoll_pwait's for epoll_wait's. Any other number is returned as it is.
 */
long arch_portable_syscall(long number);

/*
 * Turns the registers at a call's entry into those before its instruction, and clears in `known`
 * the bits that cannot be told.
 */
void arch_rewind_syscall(arch_regs *regs, arch_regs *known);

/* What perf_event_open wants as the length of a breakpoint on an instruction. */
uint64_t arch_breakpoint_length(void);
/*
 * Sets a debug register, so that the held thread gets SIGTRAP with TRAP_HWBKPT each time that it
 * comes to `address`. 0 clears it. False if that fails.
 */
bool arch_set_breakpoint(pid_t tid, uint64_t address);
/* Whether a thread gets past a breakpoint that it has hit only by a single step. */
bool arch_steps_over_breakpoints(void);

/* These two change `regs`, and then set all of the thread's registers to them. */

/* At a call's exit, or on the way back. */
void arch_set_result(pid_t tid, arch_regs *regs, long result);
/*
 * At a signal's or an interrupt's stop on the way back from a call: makes the thread do `call` from
 * the same place. If a handler runs first, the program gets EINTR instead.
 */
void arch_restart_syscall(pid_t tid, arch_regs *regs, const struct syscall *call);

#endif
