/* SPDX-License-Identifier: GPL-2.0-only */
#ifdef __x86_64__
#include "support/sandbox.h"

#include <sys/mman.h>
#include <sys/ptrace.h>

#include "support/unit.h"

#define RESERVED (2 * SANDBOX_SIZE + 3 * SANDBOX_PAGE)

void sandbox_open(struct sandbox *sandbox)
{
	uint8_t *reserved =
		mmap(NULL, RESERVED, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	struct error err;

	require(reserved != MAP_FAILED);
	sandbox->code = reserved + SANDBOX_PAGE;
	sandbox->data = sandbox->code + SANDBOX_SIZE + SANDBOX_PAGE;
	require(mprotect(sandbox->code, SANDBOX_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
	require(mprotect(sandbox->data, SANDBOX_SIZE, PROT_READ | PROT_WRITE) == 0);
	sandbox->pid = tracee_fork();
	require_ok(sandbox->executor = executor_new(&err), &err);
	require_ok(sandbox->process = executor_process_new(sandbox->pid, &err), &err);
	require(executor_thread_fetch(&sandbox->thread, sandbox->pid));
	sandbox->thread.regs.orig_rax = (uint64_t)-1;
	sandbox->thread.regs.rip = (uintptr_t)sandbox->code;
	sandbox->thread.regs.rsp = (uintptr_t)sandbox->data + SANDBOX_SIZE - 256;
}

void sandbox_close(struct sandbox *sandbox)
{
	tracee_kill(sandbox->pid);
	executor_process_free(sandbox->process);
	executor_free(sandbox->executor);
	require(munmap(sandbox->code - SANDBOX_PAGE, RESERVED) == 0);
}

struct executor_result sandbox_run(struct sandbox *sandbox, size_t depth)
{
	require(ptrace(PTRACE_SETREGS, sandbox->pid, NULL, &sandbox->thread.regs) == 0);
	executor_prepare(sandbox->executor);
	return executor_run(sandbox->executor, sandbox->process, &sandbox->thread, sandbox->entries,
	                    depth);
}
#endif
