/* SPDX-License-Identifier: GPL-2.0-only */
/* Fetches a stopped thread's registers. */
#include <cpuid.h>
#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/macros.h"
#include "record/lookahead/executor/machine.h"
#include "record/lookahead/executor/process.h"

/* x87, SSE, AVX and AVX-512's three. Not MPX, PKRU or AMX, which would change how brrec runs. */
#define USABLE_COMPONENTS 0xe7
#define FXSAVE_SIZE 512
#define XSAVE_HEADER_SIZE 64

bool executor_thread_fetch(struct executor_thread *thread, pid_t tid)
{
	*thread = (struct executor_thread){.tid = tid};
	return ptrace(PTRACE_GETREGS, tid, NULL, &thread->regs) == 0;
}

uint32_t xstate_usable_mask(void)
{
	unsigned eax, ebx, ecx, edx;

	if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
		return 0;
	__asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
	return eax & USABLE_COMPONENTS;
}

void xstate_make_initial(struct executor_thread *thread)
{
	static const struct {
		struct user_fpregs_struct legacy;
		uint8_t header[XSAVE_HEADER_SIZE];
	} initial = {.legacy = {.cwd = 0x37f, .mxcsr = 0x1f80}}; /* all exceptions masked */

	thread->xstate = &initial;
	thread->xstate_size = sizeof(initial);
}

bool xstate_fetch(const struct executor_thread *thread, uint32_t mask, uint8_t *area)
{
	struct iovec wanted = {.iov_base = area, .iov_len = mask ? XSTATE_SIZE : FXSAVE_SIZE};
	uint64_t header[XSAVE_HEADER_SIZE / sizeof(uint64_t)] = {0};

	if (thread->xstate) {
		wanted.iov_len = MIN(wanted.iov_len, thread->xstate_size);
		memcpy(area, thread->xstate, wanted.iov_len);
	} else if (ptrace(PTRACE_GETREGSET, thread->tid,
	                  (void *)(uintptr_t)(mask ? NT_X86_XSTATE : NT_PRFPREG), &wanted) != 0) {
		return false;
	}
	if (wanted.iov_len < FXSAVE_SIZE + (mask ? XSAVE_HEADER_SIZE : 0))
		return false;
	memcpy(&header[0], area + FXSAVE_SIZE, sizeof(header[0]));
	header[0] &= mask;
	memcpy(area + FXSAVE_SIZE, header, sizeof(header));
	return true;
}
