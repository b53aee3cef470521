// SPDX-License-Identifier: GPL-2.0-only
/*
 * stalls THREADS MILLISECONDS: keeps threads busy, and measures from the inside what pauses cost.
 *
 * It prints the time that they were stopped, as a percentage of their CPU time. A thread that never
 * sleeps is stopped for whatever part of its life the scheduler counts neither as running nor as
 * waiting for a CPU.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "support/random.h"

#define STEPS_PER_ROUND 2000
#define MOST_THREADS 1024

struct reading {
	uint64_t wall_ns;
	uint64_t cpu_ns;
	uint64_t queued_ns;
};

struct worker {
	pthread_t thread;
	uint64_t cpu_ns;
	int64_t stopped_ns;
};

static pthread_barrier_t barrier;
static uint64_t duration_ns;

static uint64_t read_queued_ns(void)
{
	char line[80];
	char *rest;

	if (!file_read_line("/proc/thread-self/schedstat", line, sizeof(line)))
		err(1, "schedstat");
	(void)strtoull(line, &rest, 10);
	return strtoull(rest, NULL, 10);
}

/* Taken again if the thread lost its CPU in the middle. */
static struct reading take_reading(void)
{
	struct reading reading;
	struct timespec cpu;

	do {
		reading.queued_ns = read_queued_ns();
		if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu) != 0)
			err(1, "clock_gettime");
		reading.wall_ns = clock_now_ns();
	} while (reading.queued_ns != read_queued_ns());
	reading.cpu_ns = (uint64_t)cpu.tv_sec * NS_PER_SECOND + (uint64_t)cpu.tv_nsec;
	return reading;
}

static void work_until(uint64_t end)
{
	volatile uint64_t sum = 0;
	uint64_t seed = 1;

	while (clock_now_ns() < end)
		for (int i = 0; i < STEPS_PER_ROUND; i++)
			sum += random_next(&seed);
}

/* A thread that ends can make the others wait in the kernel, so all begin and end together. */
static void *work(void *argument)
{
	struct worker *worker = argument;

	pthread_barrier_wait(&barrier);

	const struct reading first = take_reading();
	work_until(first.wall_ns + duration_ns);

	const struct reading last = take_reading();
	worker->cpu_ns = last.cpu_ns - first.cpu_ns;
	worker->stopped_ns = (int64_t)(last.wall_ns - first.wall_ns - worker->cpu_ns -
	                               (last.queued_ns - first.queued_ns));
	pthread_barrier_wait(&barrier);
	return NULL;
}

int main(int argc, char **argv)
{
	static struct worker workers[MOST_THREADS];
	struct worker all = {0};
	uint64_t count;
	uint64_t ms;

	if (argc != 3 || !number_parse(argv[1], &count) || count > MOST_THREADS ||
	    !number_parse(argv[2], &ms) ||
	    pthread_barrier_init(&barrier, NULL, (unsigned)count) != 0)
		errx(64, "usage: stalls THREADS MILLISECONDS");
	duration_ns = ms * NS_PER_MS;

	for (size_t i = 0; i < count; i++)
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
			errx(1, "cannot start a thread");
	for (size_t i = 0; i < count; i++) {
		pthread_join(workers[i].thread, NULL);
		all.cpu_ns += workers[i].cpu_ns;
		all.stopped_ns += workers[i].stopped_ns;
	}
	printf("%.2f\n", 100.0 * (double)all.stopped_ns / (double)all.cpu_ns);
	return 0;
}
