// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts up, serves three requests with a pause after each, and shuts down, while a second thread
 * runs throughout. A request begins with getppid() and ends with getpgid().
 */
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#define NOT_MERGED __attribute__((noinline, used))

static atomic_bool finished;

static long cpu_time_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Each phase has a loop of its own, and a step of its own so that no two are folded into one. */
#define PHASE(name, step)                                                                          \
	static NOT_MERGED void name(long ms)                                                       \
	{                                                                                          \
		for (const long end = cpu_time_ms() + ms; cpu_time_ms() < end;)                    \
			for (volatile int i = 0; i < 100000; i += (step))                          \
				continue;                                                          \
	}

PHASE(start_up, 1)
PHASE(serve, 2)
PHASE(rest, 3)
PHASE(shut_down, 4)
PHASE(stand_by, 5)

static NOT_MERGED void begin_request(int number)
{
	__asm__ volatile("" : : "r"(number));
	getppid();
}

static NOT_MERGED void end_request(void)
{
	getpgid(0);
}

static void *run_beside(void *unused)
{
	do
		stand_by(5);
	while (!finished);
	return unused;
}

int main(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_beside, NULL) != 0)
		return 1;
	start_up(60);
	for (volatile int number = 1; number <= 3; number++) {
		begin_request(number);
		serve(30);
		end_request();
		rest(20);
	}
	shut_down(60);
	finished = 1;
	return pthread_join(thread, NULL);
}
