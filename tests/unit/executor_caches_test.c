/* SPDX-License-Identifier: GPL-2.0-only */
/* What the executor keeps or guesses between runs must never show in a result. */
#include "support/unit.h"

#ifdef __x86_64__
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "support/boxed.h"

BOXED(code_rewritten_between_runs_is_noticed)
{
	LOAD("mov eax, 1");
	assert_int_equal(final_rax(), 1);
	assert_int_equal(run().translations, 0);
	LOAD("mov eax, 2");
	assert_int_equal(final_rax(), 2);
}

BOXED(code_that_rewrites_itself_is_followed)
{
	/* Each round moves the target of a jump that has already run. */
	LOAD("mov ecx, 4; 1: jmp 2f; 2: nop; nop; nop; nop; inc byte ptr [rip + 2b - 1]; loop 1b");
	expect_same_as_cpu(7);
}

BOXED(a_write_to_the_next_instruction_ends_the_stack)
{
	EXPECT_STOP("nop; mov byte ptr [rip + 1f], 0x90; 1: jmp 8b", UNSUPPORTED, 1);
}

BOXED(constant_ranges_are_kept_until_mapped_again)
{
	LOAD("mov eax, [rbx]; add eax, 1");
	executor_process_mapped(box.process, code_at(0), regs->rbx + SANDBOX_SIZE, true);
	assert_int_equal(final_rax(), 1);
	assert_int_equal(run().pages, 0);

	LOAD("mov eax, [rbx]; add eax, 2");
	executor_process_mapped(box.process, code_at(0), code_at(SANDBOX_PAGE), true);
	assert_int_equal(final_rax(), 2);
	EXPECT_STOP("mov eax, [rbx]; add eax, 2", SYSCALL, 5);

	executor_process_mapped(box.process, code_at(0), code_at(SANDBOX_PAGE), false);
	EXPECT_STOP("mov [rbx], eax", MEMORY, 0);
	executor_process_mapped(box.process, 0, UINT64_MAX, false);
	EXPECT_STOP("mov [rbx], eax", SYSCALL, 2);
}

BOXED(pages_that_go_together_are_read_together_and_afresh)
{
	LOAD("mov eax, [rbx]; add eax, [rbx + 4096]");
	assert_int_equal(run().reads, 3);
	for (uint8_t round = 0; round < 8; round++) {
		box.data[SANDBOX_PAGE] = round;
		assert_int_equal(final_rax(), round);
	}
	assert_int_equal(run().reads, 1);

	LOAD("mov eax, [rbx]");
	assert_int_equal(run().pages, 3);
	assert_null(executor_final_page(box.executor, regs->rbx + SANDBOX_PAGE));
	assert_int_equal(run().pages, 2);
}

BOXED(a_page_that_was_guessed_and_is_gone_spoils_nothing)
{
	struct branch_entry jump;
	struct user_regs_struct after;

	LOAD("mov eax, [rbx]; mov eax, [rbx + 4096]");
	for (int round = 0; round < 8; round++)
		assert_int_equal(run().stop, EXECUTOR_STOP_SYSCALL);

	/* The child itself runs this: mprotect(rbx + 4096, 4096, PROT_NONE). */
	EXPECT_STOP("syscall; jmp 8b", SYSCALL, 0);
	after = *regs;
	after.rax = SYS_mprotect;
	after.rdi = regs->rbx + SANDBOX_PAGE;
	after.rsi = SANDBOX_PAGE;
	after.rdx = PROT_NONE;
	require(ptrace(PTRACE_SETREGS, box.pid, NULL, &after) == 0);
	require(tracee_step_branches(box.pid, &jump, 1, &after));
	assert_int_equal(after.rax, 0);

	EXPECT_STOP("mov eax, [rbx]; mov eax, [rbx + 4096]", MEMORY, 2);
}

static struct executor_result rehearse(void)
{
	return executor_rehearse(box.executor, box.process, &box.thread, box.entries,
	                         SANDBOX_DEPTH);
}

BOXED(a_rehearsal_reads_only_pages_that_runs_have_used)
{
	LOAD("mov eax, [rbx]");
	assert_int_equal(rehearse().pages, 0);
	assert_int_equal(run().pages, 2);

	LOAD("mov eax, [rbx]; mov eax, [rbx + 4096]");
	for (int round = 0; round < 2; round++) {
		const struct executor_result result = rehearse();

		assert_int_equal(result.ip, code_at(2));
		assert_int_equal(result.pages, 2);
	}
	executor_process_mapped(box.process, code_at(0), code_at(SANDBOX_SIZE), true);
	assert_int_equal(rehearse().pages, 0);
}

BOXED(a_rehearsal_leaves_nothing_behind)
{
	LOAD("paddd xmm0, [rbx]; movdqa [rbx], xmm0; inc dword ptr [rbx]; movd eax, xmm0");
	const uint64_t at_first = final_rax();

	assert_int_equal(rehearse().stop, EXECUTOR_STOP_SYSCALL);
	box.data[0] = 5;
	assert_int_equal(final_rax(), (uint32_t)(at_first + 5));

	(void)rehearse();
	LOAD("mov eax, 2");
	assert_int_equal(final_rax(), 2);
}

BOXED(processes_share_only_equal_code)
{
	struct executor_process *first = box.process;
	struct error err;

	LOAD("mov eax, 1");
	executor_process_mapped(first, code_at(0), code_at(SANDBOX_SIZE), true);
	assert_int_equal(final_rax(), 1);
	require_ok(box.process = executor_process_new(box.pid, &err), &err);
	executor_process_mapped(box.process, code_at(0), code_at(SANDBOX_SIZE), true);
	LOAD("mov eax, 2");
	assert_int_equal(final_rax(), 2);
	executor_process_free(box.process);
	box.process = first;
	assert_int_equal(final_rax(), 1);
}

/* Some 20 MiB of blocks, each run's different from the last's. */
BOXED(the_code_cache_may_overflow)
{
	LOAD(".rept 1100; add dword ptr [rbx], 0x1000; .endr; mov eax, [rbx]");
	for (uint32_t round = 1; round < 800; round++) {
		for (size_t i = 0; i < 1100; i++)
			memcpy(box.code + 6 * i + 2, &round, sizeof(round));
		assert_int_equal(final_rax(), 1100 * round);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(code_rewritten_between_runs_is_noticed),
		CASE(code_that_rewrites_itself_is_followed),
		CASE(a_write_to_the_next_instruction_ends_the_stack),
		CASE(constant_ranges_are_kept_until_mapped_again),
		CASE(pages_that_go_together_are_read_together_and_afresh),
		CASE(a_page_that_was_guessed_and_is_gone_spoils_nothing),
		CASE(a_rehearsal_reads_only_pages_that_runs_have_used),
		CASE(a_rehearsal_leaves_nothing_behind),
		CASE(processes_share_only_equal_code),
		CASE(the_code_cache_may_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
SKIPPED_MAIN("look-ahead needs x86-64")
#endif
