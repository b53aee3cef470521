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

static void deny(uint32_t number)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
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
		deny(SYS_perf_event_open);
	if (strstr(argv[1], "process_vm_readv"))
		deny(SYS_process_vm_readv);
	if (strstr(argv[1], "ptrace"))
		deny(SYS_ptrace);
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
