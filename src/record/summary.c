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

/* Aims at twice enough, in a round number. */
static uint64_t advised_frequency(uint64_t frequency, uint64_t samples)
{
	const uint64_t wanted = frequency * 2 * ENOUGH_SAMPLES / MAX(samples, 1);

	return MIN(ROUND_UP(wanted, 500), HIGHEST_ADVISED_HZ);
}

static void advise_on_few_samples(const struct record_options *options,
                                  const struct session_result *result)
{
	const uint64_t samples = result->records.samples;
	const uint64_t frequency = result->engine.frequency;
	const uint64_t advised = advised_frequency(frequency, samples);
	char faster[64] = "";

	if (advised > frequency)
		snprintf(faster, sizeof(faster), ", or raise the rate with -F %" PRIu64, advised);
	else if (frequency == 0 && result->engine.period >= 1000)
		snprintf(faster, sizeof(faster), ", or shorten the period with -c %" PRIu64,
		         result->engine.period / 10 | 1);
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
