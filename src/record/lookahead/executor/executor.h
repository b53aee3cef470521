/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a paused x86-64 thread's next branches inside brrec, on a private copy of its memory.
 *
 * The thread's registers and memory are only read. Whatever it holds, a run ends after bounded work
 * and touches nothing of brrec's: what cannot be run safely ends the stack, which never has a gap.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_EXECUTOR_EXECUTOR_H
#define BRREC_RECORD_LOOKAHEAD_EXECUTOR_EXECUTOR_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#include "base/error.h"
#include "branch/entry.h"

/* ---- A traced process: a descriptor and a few KiB. One thread at a time may use it. */

struct executor_process;

/*
 * Memory is read with process_vm_readv, and where that is refused through /proc/PID/mem, which is
 * opened now (close-on-exec) if it can be. After an exec, free the handle and make a new one.
 */
struct executor_process *executor_process_new(pid_t pid, struct error *err);
void executor_process_free(struct executor_process *process);

/*
 * Tells that [start, end) was mapped, unmapped or given new permissions. `constant` promises a
 * private file mapping without write permission: its pages and code are then kept between runs,
 * until another call overlaps it. All other memory is read afresh in every run, so hints only make
 * runs faster. Overlapping a constant range drops all that is kept: do not repeat old news.
 */
void executor_process_mapped(struct executor_process *process, uint64_t start, uint64_t end,
                             bool constant);

/* Reads memory as thread `tid` sees it. Returns how many bytes could be read. */
size_t executor_process_read(struct executor_process *process, pid_t tid, uint64_t address,
                             void *buffer, size_t size);

/* ---- A paused thread */

struct executor_thread {
	pid_t tid;
	struct user_regs_struct regs;
	/*
	 * Its XSAVE area, as ptrace gives it. If NULL, a run fetches it when it first needs it, and
	 * so must be made by the thread's tracer.
	 */
	const void *xstate;
	size_t xstate_size;
};

/* Fills `thread` from a ptrace-stopped thread, with one system call. False, with errno, if not. */
bool executor_thread_fetch(struct executor_thread *thread, pid_t tid);

/* ---- Running */

enum executor_stop {
	EXECUTOR_STOP_DEPTH,       /* the stack is full */
	EXECUTOR_STOP_SYSCALL,     /* a system call is next, or is about to be restarted */
	EXECUTOR_STOP_UNSUPPORTED, /* an instruction that is unsafe or unpredictable, or none */
	EXECUTOR_STOP_MEMORY,      /* unreadable memory, or a write to a constant range */
	EXECUTOR_STOP_FAULT,       /* the CPU refused: a division by zero, say */
	EXECUTOR_STOP_BUDGET,      /* too many instructions or pages for a stack of this depth */
	EXECUTOR_STOP_NOT_64_BIT,  /* the thread runs 32-bit code */
	EXECUTOR_STOP_COUNT,
};

/* A few lower-case words. The string is static. */
const char *executor_stop_name(enum executor_stop stop);

struct executor_result {
	enum executor_stop stop;
	size_t count;          /* entries written */
	uint64_t ip;           /* the first instruction that was not run */
	uint32_t instructions; /* run, give or take the last few */
	uint32_t pages;        /* read from the process */
	uint32_t reads;        /* calls that those took */
	uint32_t translations; /* blocks of code that had to be translated */
};

/* Holds the translated code and kept pages of all processes, in at most 32 MiB. */
struct executor;

/*
 * One thread at a time may use an executor. Making one installs handlers for SIGSEGV, SIGBUS,
 * SIGFPE and SIGILL, which pass on what is not theirs. A thread's first run unblocks those four
 * signals, and they must stay unblocked and must not be taken by a signalfd.
 */
struct executor *executor_new(struct error *err);
void executor_free(struct executor *executor);

/*
 * Runs until `depth` branches are taken, and writes them to `entries`, which has room for that
 * many: newest first, typed as x86 hardware types them, unfiltered.
 */
struct executor_result executor_run(struct executor *executor, struct executor_process *process,
                                    const struct executor_thread *thread,
                                    struct branch_entry *entries, size_t depth);

/*
 * Warms the caches for a run that is about to be needed, while the thread is still running. It goes
 * from the registers of an earlier pause, over pages that recent runs used and no others, and fills
 * `scratch` with up to `depth` entries of nonsense. It changes no later result, and prepares.
 */
struct executor_result executor_rehearse(struct executor *executor,
                                         struct executor_process *process,
                                         const struct executor_thread *earlier,
                                         struct branch_entry *scratch, size_t depth);

/* Housekeeping that would otherwise lengthen the next pause. Call it once the thread runs again. */
void executor_prepare(struct executor *executor);

/* ---- What the last run left, to check it against a real CPU. Call these before preparing. */

/* Updates the general registers, rip and flags. Not exact after a memory, fault or budget stop. */
void executor_final_registers(const struct executor *executor, struct user_regs_struct *regs);
/* The XSAVE area, or NULL if the run had no use for it. */
const void *executor_final_xstate(const struct executor *executor);
/* The private copy of the 4 KiB page that holds `address`, or NULL if the run did not touch it. */
const void *executor_final_page(const struct executor *executor, uint64_t address);

#endif
