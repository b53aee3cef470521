// SPDX-License-Identifier: GPL-2.0-only
#include "report/profile/extras.h"

#include "base/macros.h"
#include "base/number.h"
#include "branch/filter.h"
#include "perfdata/feature_decode.h"

enum {
	WORD_BITS = 64,
	/* Intel's, for a recording that does not say. No other PMU has branch counters. */
	USUAL_COUNTERS = 4,
	USUAL_WIDTH = 2,
};

static void add_index(struct profile_extras *extras, uint64_t index)
{
	if (extras->indexed_stacks++ == 0)
		extras->lowest_index = index;
	extras->lowest_index = MIN(extras->lowest_index, index);
	extras->highest_index = MAX(extras->highest_index, index);
}

/* A capability that can only be from 1 to WORD_BITS. */
static uint64_t size_cap(const struct perfdata_header *header, const char *key, uint64_t usual)
{
	const char *text = perfdata_get_cap(header, key);
	uint64_t size;

	return text && number_parse(text, &size) && size >= 1 && size <= WORD_BITS ? size : usual;
}

/* Each entry has one word of counters, the first in its lowest bits. */
static void add_counters(struct profile_extras *extras, const struct stream_sample *sample,
                         const struct profile_branch *branches, size_t count)
{
	const struct perfdata_header *header = sample->recording->header;
	const uint64_t width = size_cap(header, "branch_counter_width", USUAL_WIDTH);
	const uint64_t claimed = size_cap(header, "branch_counter_nr", USUAL_COUNTERS);
	const size_t counters = (size_t)MIN(claimed, WORD_BITS / width);
	const uint64_t mask = UINT64_MAX >> (WORD_BITS - width);

	extras->counter_count = MAX(extras->counter_count, counters);
	for (size_t i = 0; i < count; i++) {
		const uint64_t word = sample->data.branch_counters[branches[i].entry];

		for (size_t counter = 0; counter < counters; counter++)
			extras->counters[counter] += word >> (counter * width) & mask;
	}
}

void profile_extras_add(struct profile_extras *extras, const struct stream_sample *sample,
                        const struct profile_branch *branches, size_t count)
{
	if ((sample->attr->branch_sample_type & FILTER_HW_INDEX) &&
	    sample->data.hw_idx != PROFILE_NO_INDEX)
		add_index(extras, sample->data.hw_idx);
	if (sample->data.branch_counters)
		add_counters(extras, sample, branches, count);
}
