// SPDX-License-Identifier: GPL-2.0-only
/* Measures, from the inside, what being traced changes. Each line is a figure, a tab and its name.
 */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "support/subject.h"

#define REPEATS 1000

static atomic_bool done;
static atomic_long handled;
static int wake_ends[2];

static void count(int number)
{
	(void)number;
	handled++;
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void take_signal(void)
{
	CHECK(raise(SIGUSR1) == 0);
}

static void make_thread(void)
{
	join_thread(start_thread(do_nothing, 0));
}

static void make_process(void)
{
	const pid_t child = fork();

	if (child == 0)
		_exit(0);
	await_success(child);
}

static void run_program(void)
{
	char name[] = "true";
	pid_t child;

	CHECK(posix_spawnp(&child, name, NULL, NULL, (char *[]){name, NULL}, environ) == 0);
	await_success(child);
}

static void make_system_call(void)
{
	(void)getppid();
}

static void time_each(const char *name, void (*action)(void))
{
	const long begin = microseconds_on(CLOCK_MONOTONIC);

	for (int i = 0; i < REPEATS; i++)
		action();
	printf("%.1f\tus for %s\n", (double)(microseconds_on(CLOCK_MONOTONIC) - begin) / REPEATS,
	       name);
}

/* Sends this process a signal `times` times, and then makes wake_ends readable. */
static pid_t start_sending(int number, int times, useconds_t interval_us)
{
	const pid_t receiver = getpid();

	CHECK(pipe(wake_ends) == 0);

	const pid_t sender = fork();
	if (sender != 0)
		return sender;
	while (times-- > 0)
		CHECK(usleep(interval_us) == 0 && kill(receiver, number) == 0);
	_exit(write(wake_ends[1], "", 1) != 1);
}

static void *keep_busy(void *unused)
{
	while (!done)
		spin_us(1000);
	return unused;
}

static void count_interruptions(bool with_sibling)
{
	struct epoll_event event = {.events = EPOLLIN};
	const pid_t sender = start_sending(SIGCHLD, REPEATS, 1000);
	const int waiter = epoll_create1(0);
	int interruptions = 0;

	done = !with_sibling;

	const pthread_t sibling = start_thread(keep_busy, 0);
	CHECK(epoll_ctl(waiter, EPOLL_CTL_ADD, wake_ends[0], &event) == 0);
	while (epoll_wait(waiter, &event, 1, -1) < 0 && errno == EINTR)
		interruptions++;
	done = true;
	join_thread(sibling);
	await_success(sender);
	printf("%d\tEINTR in %d ignored signals, %s\n", interruptions, REPEATS,
	       with_sibling ? "beside a busy thread" : "one thread");
}

static void time_interrupted_wait(void)
{
	const pid_t sender = start_sending(SIGCHLD, 20, 60000);
	const long begin = microseconds_on(CLOCK_MONOTONIC);
	struct epoll_event event;

	CHECK(epoll_wait(epoll_create1(0), &event, 1, 100) == 0);
	printf("%ld\tms for a 100 ms epoll_wait, with an ignored signal every 60 ms\n",
	       (microseconds_on(CLOCK_MONOTONIC) - begin) / 1000);
	await_success(sender);
}

static void count_lost_continues(void)
{
	const pid_t sender = start_sending(SIGCONT, REPEATS, 2000);

	handled = 0;
	while (waitpid(sender, NULL, WNOHANG) == 0)
		spin_us(1000);
	printf("%ld\tof %d SIGCONT to a busy program not handled\n", REPEATS - handled, REPEATS);
}

int main(void)
{
	CHECK(signal(SIGUSR1, count) != SIG_ERR && signal(SIGCONT, count) != SIG_ERR);
	time_each("a system call", make_system_call);
	time_each("a signal", take_signal);
	time_each("a thread", make_thread);
	time_each("a fork", make_process);
	time_each("a spawned program", run_program);
	count_interruptions(false);
	count_interruptions(true);
	time_interrupted_wait();
	count_lost_continues();
	return 0;
}
