// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/trace/tracees.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/macros.h"

struct entry {
	pid_t id;
	void *task; /* owned; the mode's data follows it */
};

void tracees_init(struct tracees *tracees)
{
	tracees->threads = TABLE_OF(pid_t, struct entry);
	tracees->processes = TABLE_OF(pid_t, struct entry);
	tracees->next_repair_deadline = TRACE_NEVER;
	tracees->inspector.tracker = &tracees->tracker;
}

void tracees_free(struct tracees *tracees)
{
	table_free(&tracees->threads);
	table_free(&tracees->processes);
	maps_tracker_free(&tracees->tracker);
}

void tracees_fail(struct tracees *tracees, const struct error *err)
{
	if (!tracees->failed)
		tracees->failure = *err;
	tracees->failed = true;
}

static void *find(const struct table *table, pid_t id)
{
	const struct entry *entry = table_find(table, &id);

	return entry ? entry->task : NULL;
}

struct tracee *tracees_find_thread(const struct tracees *tracees, pid_t tid)
{
	return find(&tracees->threads, tid);
}

struct traced_process *tracees_find_process(const struct tracees *tracees, pid_t pid)
{
	return find(&tracees->processes, pid);
}

struct tracee *tracees_thread_at(const struct tracees *tracees, size_t index)
{
	return ((struct entry *)table_at(&tracees->threads, index))->task;
}

struct traced_process *tracees_process_at(const struct tracees *tracees, size_t index)
{
	return ((struct entry *)table_at(&tracees->processes, index))->task;
}

bool tracees_have_unseen_stop(void)
{
	siginfo_t child = {0};

	return waitid(P_ALL, 0, &child, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | WAIT_TRACEES) ==
	               0 &&
	       child.si_pid != 0;
}

bool tracees_guard_process(const struct tracees *tracees, struct traced_process *process)
{
	return process->kill_guard.tied ||
	       kill_guard_tie(&process->kill_guard, process->pid, tracees->dividing_fd);
}

static void write_name(struct tracees *tracees, struct tracee *thread, bool exec, uint64_t time)
{
	if (thread->process->maps.unreported)
		sideband_write_name(&tracees->tracker.sideband, thread->process->pid, thread->tid,
		                    &thread->name, exec, time);
}

void tracees_check_name(struct tracees *tracees, struct tracee *thread, uint64_t time)
{
	write_name(tracees, thread, false, time);
}

static void write_task(struct tracees *tracees, const struct tracee *thread, uint32_t type)
{
	const struct traced_process *process = thread->process;

	if (process->maps.unreported)
		sideband_write_task(&tracees->tracker.sideband, type, process->pid, thread->tid,
		                    process->parent_pid);
}

static void write_mappings(struct tracees *tracees, const struct tracee *thread)
{
	struct process_maps *maps = &thread->process->maps;

	if (maps->unreported)
		(void)process_maps_list(&tracees->tracker, maps, thread->tid, clock_now_ns());
}

/* If ptrace fails here the thread has been killed, and a wait will say so. */
void tracee_resume(struct tracees *tracees, struct tracee *thread, bool to_syscall)
{
	to_syscall |= repair_follows_calls(&thread->repair) || arch_follows_calls(&thread->history);
	thread->history.is_followed = to_syscall || thread->group_stopped;
	if (thread->release == RELEASE_NOW)
		thread->release = thread->interrupted ? RELEASE_AT_STOP : RELEASE_DONE;
	if (thread->release == RELEASE_DONE)
		(void)ptrace(PTRACE_DETACH, thread->tid, NULL, (long)thread->signal);
	else if (thread->group_stopped)
		(void)ptrace(PTRACE_LISTEN, thread->tid, NULL, NULL);
	else
		(void)ptrace(to_syscall ? PTRACE_SYSCALL : PTRACE_CONT, thread->tid, NULL,
		             (long)thread->signal);
	thread->held = false;
	thread->in_syscall &= to_syscall;
	tracees->next_repair_deadline =
		MIN(tracees->next_repair_deadline, repair_deadline(&thread->repair));
}

void tracee_step(struct tracee *thread)
{
	(void)ptrace(PTRACE_SINGLESTEP, thread->tid, NULL, (long)thread->signal);
	thread->history.is_followed = true;
	thread->held = false;
}

void tracee_interrupt(struct tracee *thread)
{
	if (thread->interrupted)
		return;
	thread->interrupted = ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) == 0;
	thread->cut_nothing = thread->held && thread->signal != 0;
}

bool tracee_has_signal_waiting(const struct tracee *thread)
{
	struct __ptrace_peeksiginfo_args own = {.nr = 1};
	struct __ptrace_peeksiginfo_args shared = {.nr = 1, .flags = PTRACE_PEEKSIGINFO_SHARED};
	struct procfs_status status;
	siginfo_t info;

	/* Looking at the queues is much cheaper than the status, and nearly always enough. */
	return (ptrace(PTRACE_PEEKSIGINFO, thread->tid, &own, &info) != 0 ||
	        ptrace(PTRACE_PEEKSIGINFO, thread->tid, &shared, &info) != 0) &&
	       procfs_read_status(thread->tid, &status) &&
	       ((status.thread_pending | status.process_pending) & ~status.blocked) != 0;
}

/* In a stopped group a tick does no harm: the SIGCONT that ends the stop discards it. */
bool tracee_has_tick_in_flight(const struct tracee *thread)
{
	struct procfs_status status;

	return thread->process->kill_guard.tied && !thread->group_stopped &&
	       procfs_read_status(thread->tid, &status) && status.state != 'Z' &&
	       procfs_has_signal(status.thread_pending, SIGSTOP);
}

/* Adds a zeroed task, and points `data` at the mode's part. */
static void *add(struct tracees *tracees, struct table *table, pid_t id, size_t size,
                 size_t data_size, void **data)
{
	const size_t offset = ROUND_UP(size, _Alignof(max_align_t));
	char *task = calloc(1, offset + data_size);
	struct entry *entry = task ? table_add(table, &id, NULL) : NULL;
	struct error err;

	if (!entry) {
		free(task);
		error_no_memory(&err);
		tracees_fail(tracees, &err);
		return NULL;
	}
	*data = task + offset;
	return entry->task = task;
}

static bool begin_image(struct tracees *tracees, struct traced_process *process, bool unreported)
{
	struct error err;

	if (!process_maps_open(&tracees->tracker, &process->maps, process->pid, &err)) {
		tracees_fail(tracees, &err);
		return false;
	}
	process->maps.unreported = unreported;
	return true;
}

static void end_image(struct tracees *tracees, struct traced_process *process)
{
	tracees->mode->ops->process_removed(tracees->mode, process);
	memset(process->data, 0, tracees->mode->ops->process_data_size);
	process_maps_close(&tracees->tracker, &process->maps);
}

static void remove_process_if_empty(struct tracees *tracees, struct traced_process *process)
{
	if (!LIST_EMPTY(&process->threads))
		return;
	end_image(tracees, process);
	kill_guard_untie(&process->kill_guard);
	table_remove(&tracees->processes, &process->pid);
	free(process);
}

static struct traced_process *add_process(struct tracees *tracees,
                                          const struct procfs_status *status)
{
	const struct traced_process *parent = tracees_find_process(tracees, status->parent_pid);
	void *data;
	struct traced_process *process =
		add(tracees, &tracees->processes, status->pid, sizeof(*process),
	            tracees->mode->ops->process_data_size, &data);

	if (!process)
		return NULL;
	*process = (struct traced_process){
		.pid = status->pid, .parent_pid = status->parent_pid, .data = data};
	if (begin_image(tracees, process,
	                !tracees->kernel_reports || (parent && parent->maps.unreported)))
		return process;
	remove_process_if_empty(tracees, process);
	return NULL;
}

/* Without telling the mode. */
static struct tracee *add_thread(struct tracees *tracees, struct traced_process *process, pid_t tid)
{
	void *data;
	struct tracee *thread = add(tracees, &tracees->threads, tid, sizeof(*thread),
	                            tracees->mode->ops->thread_data_size, &data);

	if (!thread) {
		remove_process_if_empty(tracees, process);
		return NULL;
	}
	*thread = (struct tracee){.tid = tid, .process = process, .data = data};
	LIST_INSERT_HEAD(&process->threads, thread, siblings);
	return thread;
}

static struct traced_process *process_of(struct tracees *tracees, pid_t tid)
{
	struct procfs_status status;
	struct error err;

	if (procfs_read_status(tid, &status)) {
		struct traced_process *process = tracees_find_process(tracees, status.pid);

		return process ? process : add_process(tracees, &status);
	}
	if (errno != ESRCH) {
		error_errno(&err, "cannot follow thread %d", tid);
		tracees_fail(tracees, &err);
	}
	return NULL;
}

struct tracee *tracees_add(struct tracees *tracees, pid_t tid, bool is_newborn)
{
	struct traced_process *process = process_of(tracees, tid);
	struct tracee *thread = process ? add_thread(tracees, process, tid) : NULL;

	if (!thread)
		return NULL;
	process->skipped |= tid == tracees->command && !is_newborn;
	if (!process->skipped) {
		if (is_newborn)
			write_task(tracees, thread, PERF_RECORD_FORK);
		write_name(tracees, thread, false, clock_now_ns());
		if (!is_newborn && !LIST_NEXT(thread, siblings)) {
			write_mappings(tracees, thread);
			inspect_leak_sanitizer(&tracees->inspector, tid);
		}
	}
	tracees->mode->ops->thread_added(tracees->mode, thread);
	return thread;
}

static void remove_thread(struct tracees *tracees, struct tracee *thread, enum departure why)
{
	tracees->mode->ops->thread_removed(tracees->mode, thread, why);
	if (why == DEPARTURE_EXIT || (why == DEPARTURE_EXEC && thread->tid != thread->process->pid))
		write_task(tracees, thread, PERF_RECORD_EXIT);
	LIST_REMOVE(thread, siblings);
	table_remove(&tracees->threads, &thread->tid);
	free(thread);
}

void tracees_remove(struct tracees *tracees, struct tracee *thread, enum departure why)
{
	struct traced_process *process = thread->process;

	remove_thread(tracees, thread, why);
	remove_process_if_empty(tracees, process);
}

struct tracee *tracees_note_exec(struct tracees *tracees, pid_t pid, pid_t former_tid,
                                 bool is_native)
{
	struct traced_process *process = tracees_find_process(tracees, pid);

	if (!process)
		return NULL;
	/* The old leader vanishes without a report. */
	for (struct tracee *old = LIST_FIRST(&process->threads), *next; old; old = next) {
		const bool execs = old->tid == former_tid || old->tid == pid;

		next = LIST_NEXT(old, siblings);
		remove_thread(tracees, old, execs ? DEPARTURE_EXEC : DEPARTURE_EXIT);
	}

	const struct image_traits traits = inspect_exec(&tracees->inspector, pid, is_native);
	const bool unreported = process->maps.unreported || traits.loses_events;
	end_image(tracees, process);
	if (!begin_image(tracees, process, unreported)) {
		remove_process_if_empty(tracees, process);
		return NULL;
	}
	process->skipped = !traits.can_be_recorded;

	struct tracee *thread = add_thread(tracees, process, pid);
	if (!thread)
		return NULL;
	write_name(tracees, thread, true, clock_now_ns());
	write_mappings(tracees, thread);
	tracees->mode->ops->thread_added(tracees->mode, thread);
	return thread;
}

void tracees_set_phase(struct tracees *tracees, enum trace_phase phase)
{
	tracees->phase = phase;
	for (size_t i = 0; i < tracees->threads.count; i++)
		tracees->mode->ops->thread_changed(tracees->mode, tracees_thread_at(tracees, i));
}

void tracees_note_change(struct tracees *tracees, struct traced_process *process)
{
	struct tracee *thread;

	LIST_FOREACH(thread, &process->threads, siblings)
		tracees->mode->ops->thread_changed(tracees->mode, thread);
}
