/* SPDX-License-Identifier: GPL-2.0-only */
/* For programs that get recorded and check for themselves that nothing has changed. */
#ifndef BRREC_TESTS_SUBJECT_H
#define BRREC_TESTS_SUBJECT_H

#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#define CHECK(condition)                                                                           \
	((condition) ? (void)0 : err(1, "%s:%d: not true: %s", __FILE__, __LINE__, #condition))

/* Signals come so many times more slowly, where a tracer could not keep up: under emulation. */
#ifndef SLOWNESS
#define SLOWNESS 1
#endif

/* Defines a function. Each is the same loop, and cannot be merged with another. */
#define WORKER(name)                                                                               \
	void name(void);                                                                           \
	__attribute__((noinline)) void name(void)                                                  \
	{                                                                                          \
		for (int i = 0; i < 12; i++)                                                       \
			__asm__ volatile("/* " #name " */" : "+r"(i));                             \
	}

struct scenario {
	const char *name;
	void (*run)(long amount);
};

/* Runs the scenario that the arguments name: NAME [AMOUNT]. The list ends with a zeroed one. */
static inline int run_scenario(const struct scenario *scenarios, int argc, char **argv)
{
	for (; argc > 1 && scenarios->name; scenarios++) {
		if (strcmp(argv[1], scenarios->name) == 0) {
			scenarios->run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
			return 0;
		}
	}
	errx(64, "no such scenario");
}

static inline long microseconds_on(clockid_t clock)
{
	struct timespec now;

	CHECK(clock_gettime(clock, &now) == 0);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Uses that much CPU time, nearly all of it in user mode, however busy the machine is. */
static inline __attribute__((always_inline)) void spin_us(long microseconds)
{
	const long end = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + microseconds;

	do {
		for (int i = 0; i < 40000; i++)
			__asm__ volatile("");
	} while (microseconds_on(CLOCK_THREAD_CPUTIME_ID) < end);
}

static inline pthread_t start_thread(void *(*run)(void *), long argument)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run, (void *)argument) == 0);
	return thread;
}

static inline void join_thread(pthread_t thread)
{
	CHECK(pthread_join(thread, NULL) == 0);
}

static inline void await_success(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

#endif
