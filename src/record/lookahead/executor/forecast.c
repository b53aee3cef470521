/* SPDX-License-Identifier: GPL-2.0-only */
#include "record/lookahead/executor/forecast.h"

/* With fewer, wrong guesses cost more than right ones save. */
#define WITNESS_RUNS 4

static size_t index_of(uint64_t owner, uint64_t number)
{
	return (number + owner * 1021 + number / FORECAST_HISTORIES * 509) % FORECAST_HISTORIES;
}

bool forecast_remembers(const struct forecast *forecast, uint64_t owner, uint64_t number)
{
	const struct forecast_history *history = &forecast->histories[index_of(owner, number)];

	return history->owner == owner && history->last.number == number &&
	       forecast->run - history->last_run < FORECAST_RUNS;
}

void forecast_add_run(struct forecast *forecast)
{
	forecast->logs[++forecast->run % FORECAST_RUNS].count = 0;
}

void forecast_add_page(struct forecast *forecast, uint64_t owner, uint64_t number)
{
	struct forecast_history *history = &forecast->histories[index_of(owner, number)];
	struct forecast_log *log = &forecast->logs[forecast->run % FORECAST_RUNS];
	const uint64_t earlier = forecast_remembers(forecast, owner, number)
	                                 ? history->last.runs << (forecast->run - history->last_run)
	                                 : 0;

	*history = (struct forecast_history){owner, forecast->run, {number, earlier | 1}};
	if (log->count < FORECAST_RUN_PAGES)
		log->visits[log->count++] = history->last;
}

/* The latest WITNESS_RUNS of them, or 0 if there are fewer. */
static uint64_t witnesses_among(uint64_t runs)
{
	uint64_t older = runs;

	for (int i = 0; i < WITNESS_RUNS; i++) {
		if (older == 0)
			return 0;
		older &= older - 1;
	}
	return runs & ~older;
}

size_t forecast_companions(const struct forecast *forecast, uint64_t owner, uint64_t number,
                           uint64_t companions[FORECAST_RUN_PAGES])
{
	const struct forecast_history *history = &forecast->histories[index_of(owner, number)];
	const struct forecast_log *log = &forecast->logs[history->last_run % FORECAST_RUNS];
	const uint64_t witnesses = witnesses_among(history->last.runs);
	size_t count = 0;

	if (witnesses == 0 || !forecast_remembers(forecast, owner, number))
		return 0;
	for (size_t i = 0; i < log->count; i++)
		if ((log->visits[i].runs & witnesses) == witnesses &&
		    log->visits[i].number != number)
			companions[count++] = log->visits[i].number;
	return count;
}
