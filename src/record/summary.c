// SPDX-License-Identifier: GPL-2.0-only
#include "record/summary.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/number.h"
#include "branch/filter.h"
#include "cli/cli.h"

enum {
	/* Below this, a share can be off by ten points, as one stack's branches are much alike. */
	ENOUGH_SAMPLES = 100,
	HIGHEST_ADVISED_HZ = 5000,
};

static void print_counts(const char *output_name, const struct sink_totals *records)
{
	char taken[128];
	char others[64] = "";

	if (records->trace_bytes > 0)
		snprintf(taken, sizeof(taken), "%s of trace",
		         number_bytes(records->trace_bytes).text);
	else
		snprintf(taken, sizeof(taken), "%s sample%s, %s branch%s",
		         number_grouped(records->samples).text, number_plural(records->samples),
		         number_grouped(records->branches).text,
		         records->branches == 1 ? "" : "es");
	if (records->other_samples > 0)
		snprintf(others, sizeof(others), ", %s other event%s",
		         number_grouped(records->other_samples).text,
		         number_plural(records->other_samples));
	cli_notice("%s%s, %s lost; wrote %s to %s", taken, others,
	           number_grouped(records->lost).text, number_bytes(records->file_size).text,
	           output_name);
}

static void print_pauses(const struct engine_totals *engine)
{
	const double paused = (double)engine->paused_ns;

	if (engine->pauses == 0)
		return;
	cli_notice("the program was paused for %.1f ms, %.1f%% of its run time (%.0f us a pause)",
	           paused / NS_PER_MS, 100 * paused / (paused + (double)engine->running_ns),
	           paused / NS_PER_US / (double)engine->pauses);
}

static void warn_of_losses(const struct sink_totals *records)
{
	if (records->lost > 0)
		cli_warn(
			"%s record%s lost; lower the rate with -F or -c, enlarge the ring with -m, "
			"or write to a faster output",
			number_grouped(records->lost).text, records->lost == 1 ? " was" : "s were");
	if (records->throttles > 0)
		cli_warn("the kernel throttled sampling %s time%s; lower the rate with -F or -c",
		         number_grouped(records->throttles).text,
		         number_plural(records->throttles));
	if (records->trace_gaps > 0)
		cli_warn("the trace has %s gap%s; enlarge its ring, as with -m ,16M",
		         number_grouped(records->trace_gaps).text,
		         number_plural(records->trace_gaps));
}

/* The rate to which the budget for pauses lowered sampling on average; 0 if it hardly did. */
static double lowered_frequency(const struct session_result *result)
{
	const struct engine_totals *engine = &result->engine;

	if (engine->periods_ns == 0)
		return 0;

	const double actual = (double)(result->records.samples + result->records.lost) *
	                      NS_PER_SECOND / (double)engine->periods_ns;
	return actual < 0.8 * (double)engine->frequency ? actual : 0;
}

static void print_lowering(const struct session_result *result)
{
	const double lowered = lowered_frequency(result);

	if (lowered > 0)
		cli_notice("to keep the pauses within --overhead, the rate fell from %" PRIu64
		           " to %.*f Hz",
		           result->engine.frequency, lowered < 10 ? 1 : 0, lowered);
}

/* Aims at twice enough, in a round number. */
static uint64_t advised_frequency(const struct engine_totals *engine, uint64_t samples)
{
	const uint64_t wanted = engine->frequency * 2 * ENOUGH_SAMPLES / MAX(samples, 1);
	const uint64_t advised = MIN(ROUND_UP(wanted, 500), HIGHEST_ADVISED_HZ);

	return engine->highest_frequency > 0 ? MIN(advised, engine->highest_frequency) : advised;
}

static void advise_on_few_samples(const struct record_options *options,
                                  const struct session_result *result)
{
	const struct engine_totals *engine = &result->engine;
	const uint64_t samples = result->records.samples;
	const uint64_t frequency = advised_frequency(engine, samples);
	const uint64_t period = MAX(engine->period / 10 | 1, engine->shortest_period);
	char faster[64] = "";

	if (lowered_frequency(result) > 0)
		snprintf(faster, sizeof(faster), ", raise --overhead, or fix the rate with -F");
	else if (frequency > engine->frequency)
		snprintf(faster, sizeof(faster), ", or raise the rate with -F %" PRIu64, frequency);
	else if (engine->period >= 1000 && period < engine->period)
		snprintf(faster, sizeof(faster), ", or shorten the period with -c %" PRIu64,
		         period);
	cli_notice("%s: record a longer or busier run%s%s",
	           samples == 0 ? "no samples" : "too few samples to trust", faster,
	           options->delay_ns > 0 ? ", or shorten -D" : "");
}

void summary_print(const struct record_options *options, const char *output_name,
                   const struct session_result *result)
{
	const struct sink_totals *records = &result->records;

	if (!options->quiet) {
		print_counts(output_name, records);
		print_pauses(&result->engine);
		print_lowering(result);
	}
	warn_of_losses(records);
	if (options->quiet || records->trace_bytes > 0)
		return;
	if (records->samples < ENOUGH_SAMPLES)
		advise_on_few_samples(options, result);
	else if (records->branches == 0)
		cli_notice("no branch matched -j %s; try a wider filter",
		           branch_filter_name(options->filter).text);
}
