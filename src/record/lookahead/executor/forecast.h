/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Guesses which pages a run will touch, from those that earlier runs touched together.
 *
 * A page costs about half as much when it shares a system call with another. A guess only chooses
 * what is read early, so a wrong one costs time and nothing else.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_EXECUTOR_FORECAST_H
#define BRREC_RECORD_LOOKAHEAD_EXECUTOR_FORECAST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FORECAST_RUNS 64 /* remembered: one for each bit of a word */
#define FORECAST_RUN_PAGES 96
#define FORECAST_HISTORIES 4096

/* In `runs`, bit 0 is the run in question, and bit N tells of the one N before it. */
struct forecast_visit {
	uint64_t number;
	uint64_t runs;
};

struct forecast_history {
	uint64_t owner;
	uint64_t last_run;
	struct forecast_visit last;
};

struct forecast_log {
	size_t count;
	struct forecast_visit visits[FORECAST_RUN_PAGES];
};

/* A zeroed one is ready. An `owner` is any number but 0 that tells address spaces apart. */
struct forecast {
	uint64_t run;
	struct forecast_history histories[FORECAST_HISTORIES]; /* a newer one evicts */
	struct forecast_log logs[FORECAST_RUNS];
};

/* Begins the lesson of one finished run, whose pages then follow, each once. */
void forecast_add_run(struct forecast *forecast);
void forecast_add_page(struct forecast *forecast, uint64_t owner, uint64_t number);

/* Whether one of the last FORECAST_RUNS runs is known to have touched it. */
bool forecast_remembers(const struct forecast *forecast, uint64_t owner, uint64_t number);

/* Lists the other pages that each of the last few runs to touch this one touched too. */
size_t forecast_companions(const struct forecast *forecast, uint64_t owner, uint64_t number,
                           uint64_t companions[FORECAST_RUN_PAGES]);

#endif
