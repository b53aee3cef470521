// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/settings.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/macros.h"
#include "branch/filter.h"
#include "record/engine.h"

enum {
	DEFAULT_FREQUENCY = 105,
	DEFAULT_DEPTH = 256,
	DEFAULT_OVERHEAD_PERCENT = 5,
};

#define LONGEST_PERIOD_NS (3600 * NS_PER_SECOND)

static bool check_filter(uint64_t filter, struct error *err)
{
	static const struct {
		uint64_t bits;
		const char *reason;
	} refused[] = {
		{FILTER_KERNEL | FILTER_HV, "it runs only the program's own instructions"},
		{FILTER_IN_TX | FILTER_ABORT_TX, "a pause aborts any hardware transaction"},
		{FILTER_COUNTERS, "it has no hardware counters"},
	};

	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		if (!(filter & refused[i].bits))
			continue;
		error_set(err, "look-ahead cannot serve -j %s: %s",
		          branch_filter_name(filter & refused[i].bits).text, refused[i].reason);
		return error_fix(err,
		                 "Leave that out, or record on a machine with branch hardware.");
	}
	if ((filter & FILTER_CALL_STACK) && (filter & FILTER_TYPES))
		return error_set(err, "-j stack lists the open calls, and so cannot go with -j %s",
		                 branch_filter_name(filter & FILTER_TYPES).text);
	return true;
}

static bool check_target(const struct record_target *target, struct error *err)
{
	if (!target->all_cpus && !target->cpus)
		return true;
	error_set(err, "look-ahead cannot serve %s: it pauses chosen threads, not CPUs",
	          target->cpus ? "-C" : "-a");
	return error_fix(err, "Name a command, or running processes with -p.");
}

static bool check_rate(const struct record_options *options, struct error *err)
{
	if (options->frequency > LOOKAHEAD_HIGHEST_FREQUENCY && !options->frequency_is_max)
		return error_set(err,
		                 "look-ahead takes -F up to %d: each sample pauses the program",
		                 LOOKAHEAD_HIGHEST_FREQUENCY);
	if (options->period > 0 &&
	    (options->period < LOOKAHEAD_SHORTEST_PERIOD_NS || options->period > LONGEST_PERIOD_NS))
		return error_set(err,
		                 "under look-ahead -c counts nanoseconds of CPU time, from %" PRIu64
		                 " to an hour's",
		                 LOOKAHEAD_SHORTEST_PERIOD_NS);
	return true;
}

static struct perf_event_attr attr_of(uint64_t filter, uint64_t frequency, uint64_t period_ns)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = MIN(sizeof(struct perf_event_attr), PERFDATA_WRITTEN_ATTR_SIZE),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = period_ns > 0 ? period_ns : frequency,
		.freq = period_ns == 0,
		.sample_type = ENGINE_SAMPLE_FIELDS | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = filter | FILTER_USER,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

bool lookahead_settings_init(struct lookahead_settings *settings,
                             const struct record_options *options, struct error *err)
{
	const uint64_t frequency = options->frequency > 0
	                                   ? MIN(options->frequency, LOOKAHEAD_HIGHEST_FREQUENCY)
	                                   : DEFAULT_FREQUENCY;
	const double percent = options->overhead_percent > 0 ? options->overhead_percent
	                                                     : DEFAULT_OVERHEAD_PERCENT;

	*settings = (struct lookahead_settings){
		.filter = options->filter,
		.depth = options->depth > 0 ? options->depth : DEFAULT_DEPTH,
		.period_ns = options->period > 0 ? options->period : NS_PER_SECOND / frequency,
		.budget = options->frequency > 0 || options->period > 0 ? 0 : percent / 100,
		.attr = attr_of(options->filter, frequency, options->period),
	};
	if (check_target(&options->target, err) && check_filter(options->filter, err) &&
	    check_rate(options, err))
		return true;
	err->code = ENOTSUP;
	return false;
}
