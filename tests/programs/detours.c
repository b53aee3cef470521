// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rounds of work around a system call, from or before which the thread is sent elsewhere. A round
 * runs before_call and after_call once each, and a handler runs in_handler.
 */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "../support/subject.h"

WORKER(before_call)
WORKER(in_handler)
WORKER(after_call)
WORKER(without_calls)
WORKER(never)

static sigjmp_buf landing;
static int ends[2];

static void work(int number)
{
	(void)number;
	in_handler();
#ifdef __aarch64__
	__asm__ volatile("mov x7, #0" : : : "x7");
#else
	__asm__ volatile(""); /* or that call would be a jump */
#endif
}

static void jump_out(int number)
{
	work(number);
	siglongjmp(landing, 1);
}

static void send_byte(int number)
{
	work(number);
	CHECK(write(ends[1], "", 1) == 1);
}

static void catch_signal(int number, void (*handler)(int))
{
	CHECK(signal(number, handler) != SIG_ERR); /* with SA_RESTART */
}

static void set_alarm(long first_us, long interval_us)
{
	const struct itimerval times = {{0, interval_us * SLOWNESS}, {0, first_us * SLOWNESS}};

	CHECK(setitimer(ITIMER_REAL, &times, NULL) == 0);
}

static sigset_t user_signals(void)
{
	sigset_t set;

	CHECK(sigemptyset(&set) == 0 && sigaddset(&set, SIGUSR1) == 0 &&
	      sigaddset(&set, SIGUSR2) == 0);
	return set;
}

static void run_rounds(long rounds, void (*call)(void))
{
	while (rounds-- > 0) {
		before_call();
		call();
		after_call();
	}
}

static void send(int number)
{
#ifdef __aarch64__ /* where a tracer cannot see x7 as a handler returns */
	const long pid = getpid();
	register long x0 __asm__("x0") = pid;
	register long x1 __asm__("x1") = number;
	register long x7 __asm__("x7") = 7;
	register long x8 __asm__("x8") = SYS_kill;

	__asm__ volatile("svc 0" : "+r"(x0), "+r"(x7) : "r"(x1), "r"(x8) : "memory");
	if (x7 != 7)
		never();
#else
	CHECK(kill(getpid(), number) == 0);
#endif
}

/* ---- Signals that a call brings. Every round takes the same path. */

static void send_one(void)
{
	send(SIGUSR1);
}

static void raised(long rounds)
{
	catch_signal(SIGUSR1, work);
	run_rounds(rounds, send_one);
}

static void ignored(long rounds)
{
	catch_signal(SIGUSR1, SIG_IGN);
	run_rounds(rounds, send_one);
}

static void unblock_two(void)
{
	const sigset_t both = user_signals();

	CHECK(sigprocmask(SIG_BLOCK, &both, NULL) == 0);
	send(SIGUSR1);
	send(SIGUSR2);
	CHECK(sigprocmask(SIG_UNBLOCK, &both, NULL) == 0);
}

static void nested(long rounds)
{
	catch_signal(SIGUSR1, work);
	catch_signal(SIGUSR2, work);
	run_rounds(rounds, unblock_two);
}

static void suspend(void)
{
	static const sigset_t none;

	send(SIGUSR1);
	CHECK(sigsuspend(&none) == -1 && errno == EINTR);
}

static void suspended(long rounds)
{
	const sigset_t both = user_signals();

	catch_signal(SIGUSR1, work);
	CHECK(sigprocmask(SIG_BLOCK, &both, NULL) == 0);
	run_rounds(rounds, suspend);
}

static void send_and_land(void)
{
	if (sigsetjmp(landing, 1) == 0)
		send(SIGUSR1);
}

static void jumping(long rounds)
{
	catch_signal(SIGUSR1, jump_out);
	run_rounds(rounds, send_and_land);
}

/* ---- Signals of a timer */

static void await_byte(void)
{
	char byte;

	set_alarm(200, 0);
	CHECK(read(ends[0], &byte, 1) == 1);
}

static void restarted(long rounds)
{
	CHECK(pipe(ends) == 0);
	catch_signal(SIGALRM, send_byte);
	run_rounds(rounds, await_byte);
}

static void call_kernel(void)
{
	(void)syscall(SYS_getppid);
}

static void pestered(long rounds)
{
	catch_signal(SIGALRM, work);
	set_alarm(4000, 4000);
	run_rounds(rounds, call_kernel);
}

static void preempted(long rounds)
{
	static volatile long left;

	left = rounds;
	catch_signal(SIGALRM, jump_out);
	if (sigsetjmp(landing, 1) == 0)
		set_alarm(20000, 20000);
	while (left-- > 0)
		run_rounds(1, call_kernel);
	set_alarm(0, 0);
}

/* ---- Calls that cannot be foreseen */

static uint64_t odds;

static void toss(void)
{
	struct timespec now;

	CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
	if (((uint64_t)now.tv_nsec * 0x9e3779b97f4a7c15 >> 32) % odds == 0)
		(void)getppid();
	call_kernel();
}

static void seldom_unforeseen(long rounds)
{
	odds = 300;
	run_rounds(rounds, toss);
}

static void often_unforeseen(long rounds)
{
	odds = 2;
	run_rounds(rounds, toss);
}

/* A stack is often open when the calls end, and it predicts one more. */
static void stranded(long rounds)
{
	catch_signal(SIGALRM, work);
	set_alarm(500, 500);
	while (rounds-- > 0) {
		const long end = microseconds_on(CLOCK_MONOTONIC) + 4000;

		while (microseconds_on(CLOCK_MONOTONIC) < end)
			run_rounds(1, call_kernel);
		for (int i = 0; i < 2000000; i++)
			without_calls();
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"raised", raised},
		{"ignored", ignored},
		{"nested", nested},
		{"suspended", suspended},
		{"jumping", jumping},
		{"restarted", restarted},
		{"pestered", pestered},
		{"preempted", preempted},
		{"seldom-unforeseen", seldom_unforeseen},
		{"often-unforeseen", often_unforeseen},
		{"stranded", stranded},
		{0},
	};

	return run_scenario(scenarios, argc, argv);
}
