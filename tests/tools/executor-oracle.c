/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pauses a single-threaded command again and again, starting it anew when it ends, and checks the
 * executor's stacks against single-stepping.
 *
 *   executor-oracle BRANCHES STACKS COMMAND [ARG]...
 *
 * Takes at least STACKS stacks and checks some, spread among them, until BRANCHES branches are
 * checked. Prints counts as JSON, or fails with the first difference.
 */
#include <stdio.h>
#include <stdlib.h>

#ifdef __x86_64__
#include <inttypes.h>
#include <string.h>

#include "support/random.h"
#include "support/tracee.h"

#define DEPTH 256
/* Libraries are loaded by then, so that promises about mappings hold. */
#define PAUSES_BEFORE_HINTS 20

struct check {
	size_t wanted_branches;
	size_t wanted_stacks;
	size_t branches;
	size_t stacks;
	size_t stops[EXECUTOR_STOP_COUNT];
	uint64_t seed;
	struct executor *executor;
	struct executor_thread last_paused;
};

static void print_entry(const char *title, const struct branch_entry *entry)
{
	fprintf(stderr, "%s: %#" PRIx64 " -> %#" PRIx64 " %s\n", title, entry->from, entry->to,
	        branch_type_name(branch_flags_type(entry->flags), ARCH_X86_64));
}

static bool matches_cpu(const struct check *check, pid_t pid, const struct branch_entry *entries,
                        const struct executor_result *result)
{
	struct branch_entry real[DEPTH];
	struct user_regs_struct after;

	if (!tracee_step_branches(pid, real, result->count, &after)) {
		fprintf(stderr, "the program took a signal where the executor went on\n");
		return false;
	}
	for (size_t i = result->count; i-- > 0;) {
		if (memcmp(&real[i], &entries[i], sizeof(real[i])) != 0) {
			print_entry("cpu", &real[i]);
			print_entry("executor", &entries[i]);
			return false;
		}
	}

	struct user_regs_struct predicted = after;

	if (result->stop == EXECUTOR_STOP_DEPTH)
		executor_final_registers(check->executor, &predicted);

	const char *differing = tracee_differing_register(&after, &predicted);

	if (differing)
		fprintf(stderr, "%s differs at %#llx\n", differing, after.rip);
	return !differing;
}

static bool take_stack(struct check *check, pid_t pid, struct executor_process *process)
{
	struct branch_entry entries[DEPTH];
	struct executor_thread thread;

	if (!executor_thread_fetch(&thread, pid))
		return false;
	if (check->last_paused.tid == pid && check->stacks % 2 == 0)
		(void)executor_rehearse(check->executor, process, &check->last_paused, entries,
		                        DEPTH);
	check->last_paused = thread;

	const struct executor_result result =
		executor_run(check->executor, process, &thread, entries, DEPTH);

	check->stacks++;
	check->stops[result.stop]++;
	if (check->branches * check->wanted_stacks < check->stacks * check->wanted_branches) {
		if (!matches_cpu(check, pid, entries, &result))
			return false;
		check->branches += result.count;
	}
	executor_prepare(check->executor);
	return true;
}

static bool is_done(const struct check *check)
{
	return check->stacks >= check->wanted_stacks && check->branches >= check->wanted_branches;
}

static bool follow_command(struct check *check, char *const *command)
{
	const pid_t pid = tracee_spawn(command);
	struct error err;
	struct executor_process *process = executor_process_new(pid, &err);
	bool ok = process != NULL;
	bool alive = true;

	for (size_t pauses = 0; ok && !is_done(check); pauses++) {
		alive = tracee_run_for(pid, 500 + (unsigned)random_below(&check->seed, 2000));
		if (!alive)
			break;
		if (pauses == PAUSES_BEFORE_HINTS)
			tracee_describe_mappings(pid, process);
		ok = take_stack(check, pid, process);
	}
	if (alive)
		tracee_kill(pid);
	executor_process_free(process);
	return ok;
}

int main(int argc, char **argv)
{
	struct error err;

	if (argc < 4)
		return 64;

	struct check check = {
		.wanted_branches = strtoul(argv[1], NULL, 10),
		.wanted_stacks = strtoul(argv[2], NULL, 10),
		.executor = executor_new(&err),
	};
	bool ok = check.executor != NULL;

	if (!ok)
		fprintf(stderr, "%s\n", err.cause);
	while (ok && !is_done(&check))
		ok = follow_command(&check, argv + 3);
	printf("{\"checked\": %zu, \"stacks\": %zu", check.branches, check.stacks);
	for (int stop = 0; stop < EXECUTOR_STOP_COUNT; stop++)
		printf(", \"%s\": %zu", executor_stop_name(stop), check.stops[stop]);
	printf("}\n");
	executor_free(check.executor);
	return ok ? 0 : 1;
}
#else
int main(void)
{
	fprintf(stderr, "look-ahead needs x86-64\n");
	return EXIT_FAILURE;
}
#endif
