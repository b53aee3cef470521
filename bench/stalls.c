// SPDX-License-Identifier: GPL-2.0-only
/*
 * stalls THREADS MILLISECONDS: keeps threads busy, and measures from the inside what pauses cost.
 *
 * It prints the time that they were stopped, as a percentage of their CPU time; millions of steps
 * of work a second; and the median length in microseconds of the gaps that had a stop in them. A
 * thread that never sleeps is stopped for whatever part of its life the scheduler counts neither
 * as running nor as waiting for a CPU.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/macros.h"
#include "base/number.h"
#include "support/random.h"

#define STEPS_PER_ROUND 2000
#define SHORTEST_GAP_NS (30 * NS_PER_US)
#define MOST_THREADS 1024

struct reading {
	uint64_t wall_ns;
	uint64_t cpu_ns;
	uint64_t queued_ns;
};

struct worker {
	pthread_t thread;
	uint64_t steps;
	uint64_t cpu_ns;
	int64_t stopped_ns;
	ARRAY(uint64_t) gaps;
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

static long count_stops(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

static void work_until(struct worker *worker, uint64_t end)
{
	volatile uint64_t sum = 0;
	long stops = count_stops();
	uint64_t seed = 1;

	for (uint64_t before = clock_now_ns(), now; before < end; before = now) {
		for (int i = 0; i < STEPS_PER_ROUND; i++)
			sum += random_next(&seed);
		worker->steps += STEPS_PER_ROUND;
		now = clock_now_ns();
		if (now - before < SHORTEST_GAP_NS)
			continue;

		const long earlier_stops = stops;
		stops = count_stops();
		if (stops != earlier_stops && !array_push(&worker->gaps, now - before))
			errx(1, "out of memory");
	}
}

/* A thread that ends can make the others wait in the kernel, so all begin and end together. */
static void *work(void *argument)
{
	struct worker *worker = argument;

	if (!array_reserve(&worker->gaps, 4096))
		errx(1, "out of memory");
	pthread_barrier_wait(&barrier);

	const struct reading first = take_reading();
	work_until(worker, first.wall_ns + duration_ns);

	const struct reading last = take_reading();
	worker->cpu_ns = last.cpu_ns - first.cpu_ns;
	worker->stopped_ns = (int64_t)(last.wall_ns - first.wall_ns - worker->cpu_ns -
	                               (last.queued_ns - first.queued_ns));
	pthread_barrier_wait(&barrier);
	return NULL;
}

static int compare_gaps(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void add_worker(struct worker *all, struct worker *worker)
{
	all->steps += worker->steps;
	all->cpu_ns += worker->cpu_ns;
	all->stopped_ns += worker->stopped_ns;
	array_for_each(gap, &worker->gaps)
		if (!array_push(&all->gaps, *gap))
			errx(1, "out of memory");
	array_free(&worker->gaps);
}

int main(int argc, char **argv)
{
	static struct worker workers[MOST_THREADS];
	static struct worker all;
	uint64_t count;
	uint64_t ms;

	if (argc != 3 || !number_parse(argv[1], &count) || count > MOST_THREADS ||
	    !number_parse(argv[2], &ms) ||
	    pthread_barrier_init(&barrier, NULL, (unsigned)count) != 0)
		errx(64, "usage: stalls THREADS MILLISECONDS");
	duration_ns = ms * NS_PER_MS;

	const uint64_t begin = clock_now_ns();
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
			errx(1, "cannot start a thread");
	for (size_t i = 0; i < count; i++) {
		pthread_join(workers[i].thread, NULL);
		add_worker(&all, &workers[i]);
	}
	array_sort(&all.gaps, compare_gaps);

	const uint64_t median_ns = all.gaps.count > 0 ? all.gaps.items[all.gaps.count / 2] : 0;
	printf("%.2f %.1f %.0f\n", 100.0 * (double)all.stopped_ns / (double)all.cpu_ns,
	       1000.0 * (double)all.steps / (double)(clock_now_ns() - begin),
	       (double)median_ns / 1000);
	return 0;
}
