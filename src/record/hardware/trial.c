// SPDX-License-Identifier: GPL-2.0-only
#include "record/hardware/trial.h"

#include <unistd.h>

#include "record/events/handle.h"

static int open_on_host(const struct trial *trial, const struct pmu *pmu,
                        const struct perf_event_attr *attr)
{
	(void)trial;
	return event_handle_try(attr, 0, pmu->has_cpus ? cpus_next(&pmu->cpus, -1) : -1);
}

static bool counts_on_host(const struct trial *trial, const struct perf_event_attr *attr)
{
	const struct perf_event_attr counter = {.type = attr->type,
	                                        .config = attr->config,
	                                        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
	                                        .exclude_kernel = 1,
	                                        .exclude_hv = 1};
	struct {
		uint64_t count;
		uint64_t running_ns;
	} result;
	struct event_handle handle;

	(void)trial;
	if (event_handle_open(&handle, &counter, 0, -1) != 0)
		return true;
	for (volatile int turn = 0; turn < 1000; turn++)
		;

	/* It may not have run: the counters can be taken, or this core of the other kind. */
	const bool is_dead = read(handle.fd, &result, sizeof(result)) == sizeof(result) &&
	                     result.running_ns > 0 && result.count == 0;
	event_handle_close(&handle);
	return !is_dead;
}

const struct trial trial_on_host = {.open = open_on_host, .counts = counts_on_host};
