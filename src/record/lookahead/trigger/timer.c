// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/trigger/timer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "record/lookahead/trace/kill_guard.h"
#include "record/procfs.h"

/* A running thread's CPU time is only brought up to date at the scheduler's tick. */
#define CPU_TIME_STEP_NS (10 * NS_PER_MS)
/* Watching goes on while calls come no oftener than this, but for a burst of a few. */
#define CALL_INTERVAL_NS ((int64_t)NS_PER_MS)
#define FIRST_BURST 3
#define LONGEST_BURST 32
#define MOST_STEPS_OWED 3
#define MOST_STEPS_AHEAD 16

static void add_cpu_time(struct poll_timer *timer, uint64_t cpu_ns)
{
	if (cpu_ns > timer->cpu_ns) {
		timer->credit_ns += (int64_t)(cpu_ns - timer->cpu_ns);
		timer->cpu_ns = cpu_ns;
	}
}

static bool load_schedstat(struct poll_timer *timer, char *text, size_t size)
{
	if (timer->schedstat_fd >= 0)
		return pread(timer->schedstat_fd, text, size, 0) > 0;

	const int fd = open(procfs_path(timer->tid, "schedstat").text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;

	const bool loaded = read(fd, text, size) > 0;
	if (kill_guard_is_spare_fd(fd))
		(void)close(fd);
	else
		timer->schedstat_fd = fd;
	return loaded;
}

/* Whether the thread may have run since the last call. This is much cheaper than its state. */
static bool read_schedstat(struct poll_timer *timer)
{
	const uint64_t last_turns = timer->turns;
	char text[80] = "";
	char *next = text;

	if (!load_schedstat(timer, text, sizeof(text) - 1))
		return true;
	add_cpu_time(timer, strtoull(next, &next, 10));
	timer->queued_ns = strtoull(next, &next, 10);
	timer->turns = strtoull(next, &next, 10);
	return timer->turns != last_turns || timer->turns == 0;
}

static void read_state(struct poll_timer *timer)
{
	struct procfs_stat stat = {0};

	timer->running = procfs_read_stat(timer->tid, &stat) && stat.state == 'R';
	timer->cpu = stat.cpu;
	add_cpu_time(timer, stat.user_ns + stat.system_ns);
	if (stat.user_ns > timer->user_ns) {
		timer->unsampled_ns += (int64_t)(stat.user_ns - timer->user_ns);
		timer->user_ns = stat.user_ns;
	}
}

void poll_timer_open(struct poll_timer *timer, pid_t tid)
{
	*timer = (struct poll_timer){.open = true, .tid = tid, .schedstat_fd = -1};
	(void)read_schedstat(timer);
	read_state(timer);
	timer->running = true;
	timer->first_cpu_ns = timer->cpu_ns;
	/* Due at once, so that a short life is sampled in proportion to its length. */
	timer->credit_ns = 0;
	timer->unsampled_ns = 0;
}

/*
 * The kernel's user time is a sample too, so it strays from the ticks by chance. Much is owed only
 * by a thread that is not being caught, and must not be paid in a later phase of its work.
 */
static void bound_unsampled_time(struct poll_timer *timer, uint64_t period_ns)
{
	const int64_t step_ns = (int64_t)MAX(period_ns, CPU_TIME_STEP_NS);

	timer->unsampled_ns = MIN(timer->unsampled_ns, MOST_STEPS_OWED * step_ns);
	timer->unsampled_ns = MAX(timer->unsampled_ns, -MOST_STEPS_AHEAD * step_ns);
}

bool poll_timer_is_due(struct poll_timer *timer, uint64_t period_ns)
{
	timer->idle = !read_schedstat(timer) && !timer->running;
	if (timer->idle)
		return false;
	timer->running = true;
	if (timer->credit_ns < 0 && timer->turns != 0)
		return false;
	timer->credit_ns = MIN(timer->credit_ns, (int64_t)(period_ns + CPU_TIME_STEP_NS));
	read_state(timer);
	if (!timer->running || timer->credit_ns < 0)
		return false;
	timer->credit_ns -= (int64_t)period_ns;
	bound_unsampled_time(timer, period_ns);
	timer->interrupted_at = clock_now_ns();
	return true;
}

struct tick poll_timer_take_tick(struct poll_timer *timer, uint64_t period_ns, uint64_t now)
{
	const uint64_t queued_before = timer->queued_ns;
	const uint64_t since = now - timer->interrupted_at;

	(void)read_schedstat(timer);

	const struct tick tick = {
		.time = timer->interrupted_at + MIN(since, timer->queued_ns - queued_before),
		.cpu = timer->cpu,
		.is_overdue = timer->cpu_ns - timer->cpu_ns_at_tick < period_ns / 2,
	};
	timer->cpu_ns_at_tick = timer->cpu_ns;
	timer->unsampled_ns -= (int64_t)period_ns;
	return tick;
}

void poll_timer_note_miss(struct poll_timer *timer, uint64_t period_ns)
{
	if (read_schedstat(timer) && timer->turns != 0)
		timer->credit_ns += (int64_t)period_ns;
}

void poll_timer_watch(struct poll_timer *timer)
{
	if (!poll_timer_watches(timer)) {
		timer->watch_credit_ns = FIRST_BURST * CALL_INTERVAL_NS;
		timer->last_watched_at = timer->interrupted_at;
	}
}

void poll_timer_note_call(struct poll_timer *timer, uint64_t now)
{
	if (!poll_timer_watches(timer))
		return;
	timer->watch_credit_ns += (int64_t)(now - timer->last_watched_at) - CALL_INTERVAL_NS;
	timer->watch_credit_ns = MIN(timer->watch_credit_ns, LONGEST_BURST * CALL_INTERVAL_NS);
	timer->last_watched_at = now;
}

uint64_t poll_timer_close(struct poll_timer *timer)
{
	if (!timer->open)
		return 0;
	(void)read_schedstat(timer);
	if (timer->schedstat_fd >= 0)
		(void)close(timer->schedstat_fd);
	timer->open = false;
	return timer->cpu_ns - timer->first_cpu_ns;
}
