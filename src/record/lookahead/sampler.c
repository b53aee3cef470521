// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/sampler.h"

#include "base/clock.h"
#include "base/macros.h"
#include "branch/filter.h"
#include "record/lookahead/open_stack.h"
#include "record/lookahead/sample_writer.h"
#include "record/lookahead/trigger/triggers.h"
#include "record/lookahead/unwind/unwinder.h"

/* Ticks pile up on slow instructions, so a stack begins up to this many branches after its tick. */
#define MOST_SKIPPED_BRANCHES 256
/* They pile up most behind system calls, which a server makes every few hundred branches. */
#define MOST_SKIPPED_AMONG_CALLS 1536
/* A resuming call that takes longer has given its CPU to the thread, which is then not paused. */
#define LONGEST_RESUME_NS (50 * NS_PER_US)
/* The same for a thread's way to a followed call: beyond this it has waited for a CPU. */
#define LONGEST_ROUND_TRIP_NS (100 * NS_PER_US)

struct sampler {
	struct trace_mode mode;
	const struct lookahead_settings *settings;
	struct tracees *tracees;
	struct triggers triggers;
	struct executor *executor;
	struct sample_writer writer;
	struct engine_totals totals;
	unsigned short random[3];
	bool told_unreadable;
};

struct sampled_thread {
	struct trigger trigger;
	struct open_stack stack;
	/* The rest is about that stack. */
	struct tick tick; /* with the time of its latest pause */
	bool met_a_call;
	uint64_t paused_ns;
	uint64_t resumed_at;
	uint64_t round_trip_ns;
};

struct sampled_process {
	struct unwinder *unwinder; /* under -j stack, once sampled */
	uint64_t unwinder_version; /* the code_version of the mappings that it knows */
};

static struct sampler *sampler_of(struct trace_mode *mode)
{
	return CONTAINER_OF(mode, struct sampler, mode);
}

static void tell_if_unreadable(struct sampler *sampler, const struct tracee *thread, uint64_t ip)
{
	uint8_t byte;

	if (sampler->told_unreadable ||
	    executor_process_read(thread->process->maps.memory, thread->tid, ip, &byte, 1) > 0 ||
	    (errno != EPERM && errno != EACCES))
		return;
	sampler->told_unreadable = true;
	sampler->triggers.notice("this user may not read the memory of %s (%d), so its stacks are "
	                         "empty; run brrec as root",
	                         procfs_read_name(thread->tid).text, thread->process->pid);
}

static void unwind(struct maps_tracker *tracker, struct open_stack *stack,
                   const struct tracee *thread, const struct stop *stop)
{
	const struct process_maps *maps = &thread->process->maps;
	struct sampled_process *process = thread->process->data;

	/* An unwinder knows the files that were mapped when it was made. */
	if (!process->unwinder || process->unwinder_version != maps->code_version) {
		unwinder_free(process->unwinder);
		process->unwinder = unwinder_new(tracker, maps, thread->tid);
		process->unwinder_version = maps->code_version;
	}
	if (process->unwinder)
		stack->count = unwinder_list_calls(process->unwinder, &stop->state, stack->entries,
		                                   stack->depth);
	stack->depth = stack->count;
	stack->ip = arch_pc(&stop->state.regs);
}

static void begin_stack(struct sampler *sampler, struct tracee *thread, const struct stop *stop,
                        const struct tick *tick)
{
	const size_t depth = sampler->settings->depth;
	struct sampled_thread *self = thread->data;
	const double most_skipped =
		self->met_a_call ? MOST_SKIPPED_AMONG_CALLS : MOST_SKIPPED_BRANCHES;
	struct error err;

	*self = (struct sampled_thread){
		.trigger = self->trigger,
		.stack = {.entries = malloc(depth * sizeof(struct branch_entry)),
	                  .depth = depth,
	                  .offset = (size_t)(erand48(sampler->random) * most_skipped)},
		.tick = *tick,
	};
	if (!self->stack.entries) {
		error_no_memory(&err);
		tracees_fail(sampler->tracees, &err);
		return;
	}
	process_maps_update(&sampler->tracees->tracker, &thread->process->maps, thread->tid,
	                    tick->time);
	if (sampler->settings->filter & FILTER_CALL_STACK)
		unwind(&sampler->tracees->tracker, &self->stack, thread, stop);
	else
		open_stack_begin(&self->stack, sampler->executor, thread, stop);
	if (self->stack.count == 0 && self->stack.why_short)
		tell_if_unreadable(sampler, thread, arch_pc(&stop->state.regs));
}

static void write_stack(struct sampler *sampler, const struct tracee *thread)
{
	struct sampled_thread *self = thread->data;
	const struct sampled_stack stack = {
		.pid = thread->process->pid,
		.tid = thread->tid,
		.cpu = self->tick.cpu,
		.time = self->tick.time,
		.period_ns = self->tick.period_ns,
		.ip = self->stack.ip,
		.entries = open_stack_newest(&self->stack),
		.count = self->stack.count,
		.why_short = self->stack.why_short,
	};

	sample_writer_write(&sampler->writer, &stack);
	sampler->totals.periods_ns += self->tick.period_ns;
	governor_add_sample(&sampler->triggers.governor, self->tick.period_ns, self->paused_ns);
	free(self->stack.entries);
	self->stack = (struct open_stack){0};
}

static void cut_stack(struct sampler *sampler, const struct tracee *thread, const char *why_short)
{
	struct sampled_thread *self = thread->data;

	if (!open_stack_is_open(&self->stack))
		return;
	open_stack_close(&self->stack, why_short);
	write_stack(sampler, thread);
}

/*
 * When a followed call's stop began is not known. But the branches before its entry take next to no
 * time, so the way there is all pause, and the stop at its exit is taken to cost the same.
 */
static uint64_t time_unnoticed(const struct sampler *sampler, struct sampled_thread *self,
                               const struct stop *stop)
{
	const uint64_t away_ns = stop->noticed_at - self->resumed_at;

	if (stop->kind == STOP_SYSCALL_ENTRY && open_stack_is_open(&self->stack))
		self->round_trip_ns = sampler->tracees->wakes_promptly
		                              ? MIN(away_ns, LONGEST_ROUND_TRIP_NS)
		                              : away_ns;
	return MIN(away_ns, self->round_trip_ns);
}

/* Returns when the pause began. */
static uint64_t go_on_with_stack(struct sampler *sampler, struct tracee *thread,
                                 const struct stop *stop)
{
	struct sampled_thread *self = thread->data;

	open_stack_follow(&self->stack, sampler->executor, sampler->tracees, thread, stop);
	self->met_a_call = true;
	self->tick.time = stop->noticed_at;
	return stop->noticed_at - time_unnoticed(sampler, self, stop);
}

static void resume(struct sampler *sampler, struct tracee *thread, uint64_t paused_at)
{
	struct sampled_thread *self = thread->data;
	const uint64_t before = clock_now_ns();

	tracee_resume(sampler->tracees, thread,
	              open_stack_is_open(&self->stack) || poll_timer_watches(&self->trigger.timer));

	const uint64_t after = clock_now_ns();
	self->resumed_at = MIN(after, before + LONGEST_RESUME_NS);
	if (sampler->tracees->phase == TRACE_FOLLOWING)
		return;

	const uint64_t pause_ns = self->resumed_at - paused_at;
	sampler->totals.pauses++;
	sampler->totals.paused_ns += pause_ns;
	if (self->stack.entries)
		self->paused_ns += pause_ns;
	else
		governor_add_stop(&sampler->triggers.governor, pause_ns);
}

static void stopped(struct trace_mode *mode, struct tracee *thread, const struct stop *stop)
{
	struct sampler *sampler = sampler_of(mode);
	struct sampled_thread *self = thread->data;
	uint64_t paused_at = stop->noticed_at;
	struct tick tick;
	const bool due = triggers_note_stop(&sampler->triggers, &self->trigger, stop, &tick);

	if (due && !tick.is_overdue && !open_stack_outlasts_tick(&self->stack))
		cut_stack(sampler, thread, "diverged");
	if (open_stack_is_open(&self->stack)) {
		paused_at = go_on_with_stack(sampler, thread, stop);
	} else if (due) {
		begin_stack(sampler, thread, stop, &tick);
		/* A thread can lose its CPU between the tick and the stop: that is no pause. */
		paused_at = MAX(tick.time, stop->not_before);
	}

	const bool finished = self->stack.entries && !open_stack_is_open(&self->stack);
	if (finished)
		tracees_check_name(sampler->tracees, thread, self->tick.time);
	resume(sampler, thread, paused_at);
	if (!finished)
		return;
	/* All that can wait has waited until here. */
	write_stack(sampler, thread);
	process_maps_catch_up(&sampler->tracees->tracker, &thread->process->maps, thread->tid,
	                      self->tick.time);
	executor_prepare(sampler->executor);
}

static bool open_mode(struct trace_mode *mode, struct tracees *tracees, struct error *err)
{
	struct sampler *sampler = sampler_of(mode);

	sampler->tracees = sampler->triggers.tracees = tracees;
	sampler->writer = (struct sample_writer){
		.settings = sampler->settings,
		.queue = tracees->tracker.sideband.queue,
		.period_ns = sampler->triggers.governor.shortest_ns,
	};
	sample_writer_write_tallies(&sampler->writer);
	sampler->executor = executor_new(err);
	return sampler->executor != NULL;
}

static void update_thread(struct trace_mode *mode, struct tracee *thread)
{
	struct sampler *sampler = sampler_of(mode);
	struct sampled_thread *self = thread->data;

	triggers_update(&sampler->triggers, &self->trigger, thread);
	if (!tracees_is_recorded(sampler->tracees, thread))
		cut_stack(sampler, thread, "end of recording");
}

static void thread_removed(struct trace_mode *mode, struct tracee *thread, enum departure why)
{
	struct sampler *sampler = sampler_of(mode);
	struct sampled_thread *self = thread->data;

	(void)why; /* a release has closed the stack before */
	triggers_close(&sampler->triggers, &self->trigger);
	cut_stack(sampler, thread, NULL);
}

static void process_removed(struct trace_mode *mode, struct traced_process *process)
{
	(void)mode;
	unwinder_free(((struct sampled_process *)process->data)->unwinder);
}

static uint64_t run_timers(struct trace_mode *mode)
{
	return triggers_run(&sampler_of(mode)->triggers);
}

static void close_mode(struct trace_mode *mode, struct engine_totals *totals)
{
	struct sampler *sampler = sampler_of(mode);

	sample_writer_write_tallies(&sampler->writer);
	*totals = sampler->totals;
	totals->running_ns = sampler->triggers.running_ns;
	executor_free(sampler->executor);
}

struct trace_mode *sampler_new(const struct lookahead_settings *settings,
                               enum lookahead_trigger trigger, notice_fn *notice)
{
	static const struct trace_mode_ops ops = {
		.thread_data_size = sizeof(struct sampled_thread),
		.process_data_size = sizeof(struct sampled_process),
		.open = open_mode,
		.thread_added = update_thread,
		.thread_removed = thread_removed,
		.process_removed = process_removed,
		.thread_changed = update_thread,
		.stopped = stopped,
		.run_timers = run_timers,
		.close = close_mode,
	};
	const uint64_t seed = clock_now_ns();
	struct sampler *sampler = malloc(sizeof(*sampler));

	if (!sampler)
		return NULL;
	*sampler = (struct sampler){
		/* An exit stop is the timer's last chance to read a thread's CPU time. */
		.mode = {.ops = &ops, .wants_exit_stops = trigger == LOOKAHEAD_TIMER},
		.settings = settings,
		.triggers = {.kind = trigger, .notice = notice},
		.random = {(uint16_t)(seed >> 16), (uint16_t)seed, (uint16_t)(seed >> 8)},
	};
	governor_init(&sampler->triggers.governor, settings->period_ns, settings->budget, seed);
	sampler->triggers.spread_period_ns = sampler->triggers.governor.period_ns;
	return &sampler->mode;
}
