// SPDX-License-Identifier: GPL-2.0-only
/*
 * Much of a pause would go on waking the tracer and filling its caches. So where a CPU is to spare,
 * the tracer wakes just before a tick, rehearses the thread's last stack, and watches for the stop.
 */
#include "record/lookahead/tracing.h"

#include <sched.h>
#include <sys/wait.h>

#include "base/macros.h"
#include "branch/filter.h"

#define SHORTEST_LEAD_NS (100 * NS_PER_US)
#define LONGEST_LEAD_NS (500 * NS_PER_US)
/* A vigil follows a sleep this many times as long, which bounds the CPU time that it takes. */
#define REST_PER_VIGIL 8
#define MOST_REHEARSED_BRANCHES 256
#define RELAXATIONS_PER_LOOK 32

static uint64_t lead_ns(const struct vigil *vigil)
{
	return MIN(MAX(vigil->readying_ns * 3 / 2, SHORTEST_LEAD_NS), LONGEST_LEAD_NS);
}

static const struct traced_thread *next_to_tick(const struct tracing *tracing, uint64_t now)
{
	const struct traced_thread *next = NULL;

	for (size_t i = 0; i < tracing->threads.count; i++) {
		const struct traced_thread *thread = tracing_thread_at(tracing, i);

		if (thread->ticker.open && expectation_holds(&thread->expectation, now) &&
		    (!next || thread->expectation.due_at < next->expectation.due_at))
			next = thread;
	}
	return next;
}

/* Half of them must be idle, since that many may only be the second threads of busy cores. */
static bool cpus_are_to_spare(void)
{
	cpu_set_t allowed;
	unsigned runnable; /* the tracer too */

	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 &&
	       procfs_count_runnable(&runnable) &&
	       runnable <= 1 + (unsigned)CPU_COUNT(&allowed) / 2;
}

void vigil_plan(struct tracing *tracing)
{
	struct vigil *vigil = &tracing->vigil;
	const uint64_t now = clock_now_ns();
	const uint64_t lead = lead_ns(vigil);
	const uint64_t rested_at = now + REST_PER_VIGIL * (lead + EXPECTATION_GRACE_NS);

	vigil->begins_at = TRACING_NEVER;
	if (now + tracing->governor.period_ns < rested_at)
		return; /* without a look at every thread */

	const struct traced_thread *thread = next_to_tick(tracing, now);
	if (!thread || thread->expectation.due_at < rested_at || !cpus_are_to_spare())
		return;
	vigil->tid = thread->tid;
	vigil->begins_at = thread->expectation.due_at - lead;
}

static bool runs_on_another_cpu(const struct traced_thread *thread)
{
	struct procfs_stat stat;

	return procfs_read_stat(thread->tid, &stat) && stat.state == 'R' &&
	       (int)stat.cpu != sched_getcpu();
}

static void rehearse(struct tracing *tracing, const struct traced_thread *thread)
{
	const struct lookahead_settings *settings = tracing->config.settings;

	if (!(settings->filter & FILTER_CALL_STACK))
		(void)executor_rehearse(tracing->executor, thread->process->memory,
		                        &thread->last_paused, tracing->entries,
		                        MIN(settings->depth, MOST_REHEARSED_BRANCHES));
}

static bool any_has_stopped(void)
{
	siginfo_t child = {0};

	return waitid(P_ALL, 0, &child, TRACING_PEEK | WNOHANG) != 0 || child.si_pid != 0;
}

static void watch_until(uint64_t end)
{
	while (!any_has_stopped() && clock_now_ns() < end)
		for (int i = 0; i < RELAXATIONS_PER_LOOK; i++)
			__builtin_ia32_pause(); /* for the sake of the core's other thread */
}

void vigil_keep(struct tracing *tracing, uint64_t deadline)
{
	struct vigil *vigil = &tracing->vigil;
	const struct traced_thread *thread = tasks_find_thread(tracing, vigil->tid);
	const uint64_t began_at = vigil->begins_at;

	vigil->begins_at = TRACING_NEVER;
	if (!thread || !thread->ticker.open ||
	    !expectation_holds(&thread->expectation, clock_now_ns()) ||
	    !runs_on_another_cpu(thread))
		return;
	rehearse(tracing, thread);
	vigil->readying_ns =
		(7 * vigil->readying_ns + MIN(clock_now_ns() - began_at, LONGEST_LEAD_NS)) / 8;
	watch_until(MIN(thread->expectation.due_at + EXPECTATION_GRACE_NS, deadline));
}
