/* SPDX-License-Identifier: GPL-2.0-only */
#ifdef __x86_64__
#include "support/tracee.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"

#define COMPUTED_FLAGS 0xcd5 /* OF, DF, SF, ZF, AF, PF and CF */

static void must(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		abort();
	}
}

/* The signal that stopped it, or 0 if it ended. */
static int wait_for_stop(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0) == pid, "waitpid");
	return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

static pid_t fork_traced(char *const *command)
{
	const pid_t pid = fork();

	must(pid >= 0, "fork");
	if (pid == 0) {
		must(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "prctl");
		must(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0, "PTRACE_TRACEME");
		if (command && dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0)
			execvp(command[0], command);
		else
			kill(getpid(), SIGSTOP);
		_exit(127);
	}
	must(wait_for_stop(pid) != 0, command ? command[0] : "child");
	return pid;
}

pid_t tracee_fork(void)
{
	return fork_traced(NULL);
}

pid_t tracee_spawn(char *const *command)
{
	return fork_traced(command);
}

void tracee_kill(pid_t pid)
{
	must(kill(pid, SIGKILL) == 0, "kill");
	while (wait_for_stop(pid) != 0)
		continue;
}

bool tracee_run_for(pid_t pid, unsigned microseconds)
{
	struct user_regs_struct regs;

	do {
		int stop;

		must(ptrace(PTRACE_CONT, pid, NULL, NULL) == 0, "PTRACE_CONT");
		usleep(microseconds);
		must(kill(pid, SIGSTOP) == 0, "kill");
		while ((stop = wait_for_stop(pid)) != SIGSTOP) {
			if (stop == 0)
				return false;
			must(ptrace(PTRACE_CONT, pid, NULL, (void *)(long)stop) == 0,
			     "PTRACE_CONT");
		}
		must(ptrace(PTRACE_GETREGS, pid, NULL, &regs) == 0, "PTRACE_GETREGS");
	} while ((long long)regs.orig_rax >= 0);
	return true;
}

int tracee_step(pid_t pid, struct user_regs_struct *after)
{
	must(ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL) == 0, "PTRACE_SINGLESTEP");

	const int stop = wait_for_stop(pid);

	must(stop != 0 && ptrace(PTRACE_GETREGS, pid, NULL, after) == 0, "stepping");
	return stop;
}

static bool decode_at(pid_t pid, uint64_t address, ZydisDecodedInstruction *instruction)
{
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	const struct iovec local = {bytes, sizeof(bytes)};
	const struct iovec remote = {(void *)address, sizeof(bytes)};
	const ssize_t size = process_vm_readv(pid, &local, 1, &remote, 1, 0);
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return size > 0 && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes,
	                                                              (size_t)size, instruction));
}

/* For a jcc to the next instruction, where the addresses do not tell. */
static bool condition_holds(unsigned code, uint64_t flags)
{
	const bool carry = flags & 1, parity = flags & 4, zero = flags & 0x40, sign = flags & 0x80;
	const bool overflow = flags & 0x800;
	const bool holds[] = {overflow,
	                      carry,
	                      zero,
	                      carry || zero,
	                      sign,
	                      parity,
	                      sign != overflow,
	                      zero || sign != overflow};

	return holds[code / 2] != (code & 1);
}

/* By opcode, as the kernel classifies them. BRANCH_UNKNOWN if no branch was taken. */
static enum branch_type type_taken(const ZydisDecodedInstruction *instruction, bool went_on,
                                   uint64_t flags)
{
	const unsigned opcode = instruction->opcode;
	const unsigned extension = instruction->raw.modrm.reg;
	const bool one_byte = instruction->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;

	if (instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
	    (!one_byte && instruction->opcode_map != ZYDIS_OPCODE_MAP_0F))
		return BRANCH_UNKNOWN;
	if (opcode >> 4 == (one_byte ? 7 : 8))
		return !went_on || condition_holds(opcode & 15, flags) ? BRANCH_COND
		                                                       : BRANCH_UNKNOWN;
	if (!one_byte)
		return BRANCH_UNKNOWN;
	if (opcode >= 0xe0 && opcode <= 0xe3)
		return went_on ? BRANCH_UNKNOWN : BRANCH_COND;
	if (opcode == 0xff)
		return extension == 2   ? BRANCH_IND_CALL
		       : extension == 4 ? BRANCH_IND
		                        : BRANCH_UNKNOWN;
	if (opcode == 0xe9 || opcode == 0xeb)
		return BRANCH_UNCOND;
	if (opcode == 0xc2 || opcode == 0xc3)
		return BRANCH_RET;
	return opcode == 0xe8 ? BRANCH_CALL : BRANCH_UNKNOWN;
}

bool tracee_step_branches(pid_t pid, struct branch_entry *entries, size_t count,
                          struct user_regs_struct *after)
{
	must(ptrace(PTRACE_GETREGS, pid, NULL, after) == 0, "PTRACE_GETREGS");
	while (count > 0) {
		const uint64_t from = after->rip;
		ZydisDecodedInstruction instruction;

		if (!decode_at(pid, from, &instruction) || tracee_step(pid, after) != SIGTRAP)
			return false;

		const enum branch_type type = type_taken(
			&instruction, after->rip == from + instruction.length, after->eflags);

		if (type != BRANCH_UNKNOWN)
			entries[--count] =
				(struct branch_entry){from, after->rip, branch_flags_of_type(type)};
	}
	return true;
}

void tracee_describe_mappings(pid_t pid, struct executor_process *process)
{
	char line[4352];

	snprintf(line, sizeof(line), "/proc/%d/maps", pid);

	FILE *maps = fopen(line, "re");

	must(maps, line);
	while (fgets(line, sizeof(line), maps)) {
		char *rest;
		const uint64_t start = strtoull(line, &rest, 16);
		const uint64_t end = strtoull(rest + 1, &rest, 16);

		executor_process_mapped(process, start, end,
		                        strncmp(rest, " r-", 3) == 0 && rest[4] == 'p' &&
		                                strchr(rest, '/'));
	}
	fclose(maps);
}

const char *tracee_differing_register(const struct user_regs_struct *left,
                                      const struct user_regs_struct *right)
{
#define CHECK(name)                                                                                \
	if (left->name != right->name)                                                             \
	return #name
	CHECK(rip);
	CHECK(rax);
	CHECK(rcx);
	CHECK(rdx);
	CHECK(rbx);
	CHECK(rsp);
	CHECK(rbp);
	CHECK(rsi);
	CHECK(rdi);
	CHECK(r8);
	CHECK(r9);
	CHECK(r10);
	CHECK(r11);
	CHECK(r12);
	CHECK(r13);
	CHECK(r14);
	CHECK(r15);
	return (left->eflags ^ right->eflags) & COMPUTED_FLAGS ? "flags" : NULL;
}
#endif
