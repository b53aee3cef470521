// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/trace/attach.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/lookahead/refusal.h"
#include "record/lookahead/trace/stops.h"
#include "record/procfs.h"

/* How long a release waits for a transfer to finish by itself, and for ticks and stops. */
#define TRANSFER_PATIENCE_NS (500 * NS_PER_MS)
#define PATIENCE_NS (3 * NS_PER_SECOND)
#define RETRY_US 500

/* Seizing does not stop a thread, so attaching disturbs nothing. */
static bool seize(struct tracees *tracees, pid_t tid, bool with_children)
{
	long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;

	if (with_children)
		options |= PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	if (tracees->mode->wants_exit_stops)
		options |= PTRACE_O_TRACEEXIT;
	if (ptrace(PTRACE_SEIZE, tid, NULL, options) != 0)
		return false;
	(void)tracees_add(tracees, tid, false);
	return true;
}

static bool attach_thread(struct tracees *tracees, pid_t tid, bool is_command, struct error *err)
{
	return tracees_find_thread(tracees, tid) || seize(tracees, tid, is_command) ||
	       refusal_explain_ptrace(tid, is_command, errno, err);
}

bool attach_has_ended(pid_t tid)
{
	struct procfs_status status;

	return !procfs_read_status(tid, &status) || status.state == 'Z' || status.state == 'X';
}

/* It was born to a thread that is traced already, or has ended. */
static bool needs_no_seizing(pid_t tid)
{
	struct procfs_status status;

	return (procfs_read_status(tid, &status) && status.tracer_tid == gettid()) ||
	       attach_has_ended(tid);
}

static bool seize_new_threads(struct tracees *tracees, const task_ids *threads, bool *found,
                              struct error *err)
{
	*found = false;
	array_for_each(tid, threads) {
		if (tracees_find_thread(tracees, *tid))
			continue;
		if (seize(tracees, *tid, true)) {
			*found = true;
			continue;
		}

		const int code = errno;
		if (!needs_no_seizing(*tid))
			return refusal_explain_ptrace(*tid, false, code, err);
	}
	return true;
}

/* Threads that are not yet seized can start more, so it goes round until none is new. */
static bool attach_process(struct tracees *tracees, pid_t pid, struct error *err)
{
	task_ids threads = {0};
	struct procfs_status status;
	bool sound = true;

	if (!procfs_read_status(pid, &status))
		return refusal_explain_ptrace(pid, false, ESRCH, err);
	for (bool found = true; sound && found && !tracees->failed; threads.count = 0)
		sound = (procfs_list_threads(NULL, status.pid, &threads) ||
		         error_errno(err, "cannot list the threads of %d", pid)) &&
		        seize_new_threads(tracees, &threads, &found, err);
	array_free(&threads);
	return sound && (tracees->failed || tracees_find_process(tracees, status.pid) ||
	                 refusal_explain_ptrace(pid, false, ESRCH, err));
}

bool attach_all(struct tracees *tracees, const struct record_target *target, struct error *err)
{

	if (tracees->command != 0)
		return attach_thread(tracees, tracees->command, true, err);
	array_for_each(pid, &target->pids)
		if (!attach_process(tracees, *pid, err))
			return false;
	array_for_each(tid, &target->tids)
		if (!attach_thread(tracees, *tid, false, err))
			return false;
	return true;
}

static bool can_be_left(struct tracee *thread, bool hurry)
{
	if (thread->release == RELEASE_DONE)
		return true;
	if (hurry)
		thread->release = RELEASE_WITH_TRACER;
	if (repair_must_be_finished(&thread->repair)) {
		if (hurry && repair_can_be_interrupted(&thread->repair))
			tracee_interrupt(thread);
		return false;
	}
	if (thread->release != RELEASE_WITH_TRACER)
		tracee_interrupt(thread);
	return !thread->interrupted && !tracee_has_tick_in_flight(thread);
}

static bool all_can_be_left(struct tracees *tracees)
{
	bool all = true;

	for (size_t i = 0; i < tracees->threads.count; i++)
		all = can_be_left(tracees_thread_at(tracees, i), tracees->is_hurried) && all;
	return all;
}

/* Left like that it would return from its call with a wrong count, so it is always waited for. */
static bool any_must_be_finished(const struct tracees *tracees)
{
	for (size_t i = 0; i < tracees->threads.count; i++) {
		const struct tracee *thread = tracees_thread_at(tracees, i);

		if (repair_must_be_finished(&thread->repair) && !attach_has_ended(thread->tid))
			return true;
	}
	return false;
}

/* Each thread gets its turn, however often the others stop. Newborns are let go as they are. */
static void handle_waiting_stops(struct tracees *tracees, int *command_status)
{
	int status;

	for (size_t i = tracees->threads.count; i-- > 0;) {
		const pid_t tid =
			i < tracees->threads.count ? tracees_thread_at(tracees, i)->tid : 0;

		if (tid == 0 || waitpid(tid, &status, WNOHANG | WAIT_TRACEES) <= 0)
			continue;
		if (tid == tracees->command && !WIFSTOPPED(status))
			*command_status = status;
		stops_handle(tracees, tid, status, 0);
	}
}

/* Another ignored signal could cut such a thread's call after the last look at it. */
static void pick_pestered_threads(struct tracees *tracees, uint64_t now)
{
	for (size_t i = 0; i < tracees->threads.count; i++) {
		struct tracee *thread = tracees_thread_at(tracees, i);

		if (stops_is_pestered(thread, now))
			thread->release = RELEASE_AT_STOP;
	}
}

void attach_release_all(struct tracees *tracees, int *command_status)
{
	const uint64_t begin = clock_now_ns();
	bool settled = false;

	tracees_set_phase(tracees, TRACE_RELEASING);
	pick_pestered_threads(tracees, begin);
	/* A tick is either still pending when looked for, or a stop by the time of the wait. */
	for (uint64_t waited = 0;
	     (!settled && waited < PATIENCE_NS) || any_must_be_finished(tracees);
	     waited = clock_now_ns() - begin) {
		tracees->is_hurried = waited > TRANSFER_PATIENCE_NS;
		settled = all_can_be_left(tracees);
		if (!settled)
			(void)usleep(RETRY_US);
		handle_waiting_stops(tracees, command_status);
	}
	while (tracees->threads.count > 0) {
		struct tracee *thread = tracees_thread_at(tracees, tracees->threads.count - 1);

		if (!settled && tracee_has_tick_in_flight(thread))
			kill_guard_pull(&thread->process->kill_guard);
		tracees_remove(tracees, thread, DEPARTURE_RELEASE);
	}
}
