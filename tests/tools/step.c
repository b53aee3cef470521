// SPDX-License-Identifier: GPL-2.0-only
/* step COMMAND...: runs it one instruction at a time, and prints the address of each. */
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../support/subject.h"

#ifdef __x86_64__
#include "record/lookahead/arch/arch.h"

/* No instruction has run before the other stops: the exec's, a signal's, and a handler's first. */
static bool has_stepped(pid_t child)
{
	siginfo_t info;

	CHECK(ptrace(PTRACE_GETSIGINFO, child, NULL, &info) == 0);
	return info.si_signo == SIGTRAP &&
	       (info.si_code == TRAP_TRACE || info.si_code == TRAP_BRKPT);
}

int main(int argc, char **argv)
{
	struct user_regs_struct regs = {0};
	struct iovec all = {&regs, sizeof(regs)};
	int status;

	CHECK(argc > 1);

	const pid_t child = fork();
	if (child == 0) {
		CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
		execv(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	for (CHECK(waitpid(child, &status, 0) == child); WIFSTOPPED(status);
	     CHECK(waitpid(child, &status, 0) == child)) {
		const long signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);

		if (has_stepped(child))
			printf("%#lx\n", (unsigned long)arch_pc(&regs));
		CHECK(ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &all) == 0);
		CHECK(ptrace(PTRACE_SINGLESTEP, child, NULL, signal) == 0);
	}
	printf("%#lx\n", (unsigned long)arch_pc(&regs));
	return status != 0;
}
#else
int main(void)
{
	errx(1, "look-ahead needs x86-64");
}
#endif
