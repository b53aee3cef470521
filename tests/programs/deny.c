// SPDX-License-Identifier: GPL-2.0-only
/* deny CALLS COMMAND...: runs a command under a seccomp filter, as a container would. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../support/subject.h"

/* Denies a call whose second argument is at least `least`. */
static void deny(uint32_t number, uint32_t least)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, least, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = {sizeof(steps) / sizeof(*steps), steps};

	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int argc, char **argv)
{
	CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	if (strstr(argv[1], "perf_event_open"))
		deny(SYS_perf_event_open, 0);
	if (strstr(argv[1], "process_vm_readv"))
		deny(SYS_process_vm_readv, 0);
	if (strstr(argv[1], "ptrace"))
		deny(SYS_ptrace, 0);
	if (strstr(argv[1], "tracees")) /* as a security module would: the call itself works */
		deny(SYS_ptrace, 1);
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
