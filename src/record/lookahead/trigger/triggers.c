// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/trigger/triggers.h"

#include <string.h>

#include "base/clock.h"
#include "base/macros.h"

/* However many threads there are to look at, polling takes at most this share of a CPU. */
#define POLL_TIME_DIVISOR 5
#define LONGEST_POLL_NS (100 * NS_PER_US)
/* Any more idle threads take turns at being looked at, so as not to slow the rate of busy ones. */
#define IDLE_THREADS_PER_POLL 256

void triggers_close(struct triggers *triggers, struct trigger *trigger)
{
	if (trigger->clock.open || trigger->timer.open)
		LIST_REMOVE(trigger, others);
	triggers->running_ns +=
		task_clock_close(&trigger->clock) + poll_timer_close(&trigger->timer);
	trigger->polled = false;
}

static bool open_clock(struct triggers *triggers, struct trigger *trigger)
{
	const struct tracee *thread = trigger->thread;

	errno = EMFILE;
	if (tracees_guard_process(triggers->tracees, thread->process) &&
	    task_clock_open(&trigger->clock, thread->tid,
	                    governor_first_interval(&triggers->governor),
	                    triggers->tracees->dividing_fd)) {
		LIST_INSERT_HEAD(&triggers->clocks, trigger, others);
		return true;
	}
	if (errno != ESRCH && !triggers->told_of_fallback) {
		triggers->told_of_fallback = true;
		triggers->notice("using the fallback trigger for some threads, such as %d: "
		                 "no task clock: %s%s",
		                 thread->tid, strerror(errno),
		                 errno == EMFILE ? "; ulimit -Hn allows too few" : "");
	}
	return false;
}

static void open_timer(struct triggers *triggers, struct trigger *trigger)
{
	poll_timer_open(&trigger->timer, trigger->thread->tid);
	if (LIST_EMPTY(&triggers->timers))
		triggers->next_poll = clock_now_ns() + governor_first_interval(&triggers->governor);
	LIST_INSERT_HEAD(&triggers->timers, trigger, others);
}

void triggers_update(struct triggers *triggers, struct trigger *trigger, struct tracee *thread)
{
	const bool wanted = tracees_is_recorded(triggers->tracees, thread);
	/* Until a pending SIGCONT is taken, the timer stands in. */
	const bool ticks =
		triggers->kind == LOOKAHEAD_TASK_CLOCK && !thread->process->awaits_sigcont;

	if (wanted && (ticks ? trigger->clock.open : trigger->timer.open))
		return;
	triggers_close(triggers, trigger);
	trigger->thread = thread;
	trigger->period_ns = triggers->governor.period_ns;
	if (wanted && !(ticks && open_clock(triggers, trigger)))
		open_timer(triggers, trigger);
}

/* It may have reached a call while the tracer was looking at it. */
static bool has_stopped(pid_t tid)
{
	siginfo_t child = {0};

	return waitid(P_PID, (id_t)tid, &child, WSTOPPED | WNOHANG | WNOWAIT | WAIT_TRACEES) == 0 &&
	       child.si_pid != 0;
}

static void poll_thread(struct trigger *trigger, uint64_t period_ns)
{
	struct tracee *thread = trigger->thread;

	if (thread->interrupted || thread->in_syscall || thread->repair.phase != REPAIR_NONE ||
	    !poll_timer_is_due(&trigger->timer, period_ns) || has_stopped(thread->tid))
		return;
	tracee_interrupt(thread);
	trigger->polled = true;
	trigger->period_ns = period_ns;
}

static void poll_threads(struct triggers *triggers, uint64_t now)
{
	const size_t stride = 1 + triggers->idle_timers / IDLE_THREADS_PER_POLL;
	struct trigger *trigger;
	size_t count = 0;

	triggers->polls++;
	triggers->idle_timers = 0;
	LIST_FOREACH(trigger, &triggers->timers, others) {
		if (!trigger->timer.idle || (triggers->polls + count) % stride == 0)
			poll_thread(trigger, triggers->governor.period_ns);
		triggers->idle_timers += trigger->timer.idle;
		count++;
	}

	const uint64_t least_ns = (clock_now_ns() - now) * POLL_TIME_DIVISOR;
	const uint64_t interval_ns = governor_next_interval(&triggers->governor);
	triggers->next_poll = now + MAX(interval_ns, MIN(least_ns, count * LONGEST_POLL_NS));
}

/* A thread gets the new period at its next tick: among many, too late for a large change. */
static void spread_period(struct triggers *triggers)
{
	const uint64_t period_ns = triggers->governor.period_ns;
	struct trigger *trigger;

	if (period_ns / 2 < triggers->spread_period_ns &&
	    triggers->spread_period_ns / 2 < period_ns)
		return;
	triggers->spread_period_ns = period_ns;
	LIST_FOREACH(trigger, &triggers->clocks, others) {
		task_clock_set_period(&trigger->clock,
		                      governor_first_interval(&triggers->governor));
		trigger->period_ns = period_ns;
	}
}

uint64_t triggers_run(struct triggers *triggers)
{
	spread_period(triggers);
	if (LIST_EMPTY(&triggers->timers))
		return TRACE_NEVER;

	const uint64_t now = clock_now_ns();
	/* Where a stop takes longer than a period, its thread would else never run. */
	if (triggers->has_just_resumed)
		triggers->next_poll =
			MAX(triggers->next_poll, now + triggers->governor.period_ns / 2);
	triggers->has_just_resumed = false;
	if (now >= triggers->next_poll)
		poll_threads(triggers, now);
	return triggers->next_poll;
}

static bool note_clock_stop(struct triggers *triggers, struct trigger *trigger,
                            const struct stop *stop, struct tick *tick)
{
	struct procfs_stat stat = {0};

	if (!task_clock_read_tick(&trigger->clock, tick)) {
		(void)procfs_read_stat(trigger->thread->tid, &stat);
		*tick = (struct tick){.time = stop->noticed_at, .cpu = stat.cpu};
	}
	tick->time = MIN(tick->time, stop->noticed_at);
	return task_clock_rearm(&trigger->clock, governor_next_interval(&triggers->governor));
}

static bool is_in_user_mode(const struct stop *stop)
{
	return !arch_in_syscall(&stop->state.regs) && !stop->mending;
}

static bool note_timer_stop(struct trigger *trigger, const struct stop *stop, struct tick *tick)
{
	/* One that stops at its calls is caught between them, or has a stack open already. */
	const bool may_catch_up = !trigger->thread->history.is_followed && !stop_repeats_call(stop);
	struct poll_timer *timer = &trigger->timer;

	if (!is_in_user_mode(stop)) {
		poll_timer_watch(timer);
		if (!may_catch_up || !poll_timer_is_behind(timer)) {
			poll_timer_note_miss(timer, trigger->period_ns);
			return false;
		}
	}
	*tick = poll_timer_take_tick(timer, trigger->period_ns, stop->noticed_at);
	return true;
}

bool triggers_note_stop(struct triggers *triggers, struct trigger *trigger, const struct stop *stop,
                        struct tick *tick)
{
	const bool polled = trigger->polled && stop->kind == STOP_TRAP;
	bool due = true;

	triggers->has_just_resumed |= trigger->polled;
	trigger->polled = false;
	if (stop->kind == STOP_SYSCALL_ENTRY)
		poll_timer_note_call(&trigger->timer, stop->noticed_at);
	if (stop->kind == STOP_EXITING)
		triggers_close(triggers, trigger);
	if (stop->kind == STOP_TICK && trigger->clock.open && is_in_user_mode(stop))
		due = note_clock_stop(triggers, trigger, stop, tick);
	else if (!polled || !note_timer_stop(trigger, stop, tick))
		return false;
	tick->period_ns = trigger->period_ns;
	trigger->period_ns = triggers->governor.period_ns;
	return due;
}
