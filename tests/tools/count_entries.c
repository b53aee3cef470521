// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads recordings through the sample stream, and prints what it met, separated by tabs: samples,
 * entries, empty entries, mispredictions, 2M crossings, other 4K crossings, lost, and 1 if
 * complete.
 *
 *   count_entries [INPUT OPTION]... [FILE]...
 */
#include <inttypes.h>

#include "branch/stat.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "report/input/stream.h"

struct counts {
	uint64_t entries;
	uint64_t empty;
	uint64_t mispredicted;
	struct branch_type_stat stat;
};

static bool count_sample(void *state, const struct stream_sample *sample, struct error *err)
{
	struct counts *counts = state;

	(void)err;
	for (size_t i = 0; i < sample->data.branch_count; i++) {
		const struct branch_entry *entry = &sample->data.branches[i];

		counts->entries++;
		counts->empty += branch_entry_is_empty(entry);
		counts->mispredicted +=
			!branch_entry_is_empty(entry) && (entry->flags & BRANCH_FLAG_MISPREDICTED);
		branch_type_stat_add(&counts->stat, BRANCH_UNKNOWN,
		                     branch_shape_of(entry->from, entry->to), 1);
	}
	return true;
}

int main(int argc, char **argv)
{
	struct error err;
	struct input_options options = {.err = &err};
	struct counts counts = {0};
	const struct stream_visitor visitor = {
		.state = &counts, .sample = count_sample, .warn = cli_warn};
	struct recording_facts facts = {0};
	struct object_set *objects = NULL;
	const bool ok = arguments_parse(&input_argp, argc, argv, &options, &err) &&
	                (objects = object_set_new(options.symfs, &err)) != NULL &&
	                sample_stream_read(&options, objects, &visitor, &facts, &err);

	if (ok)
		printf("%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64
		       "\t%" PRIu64 "\t%d\n",
		       facts.samples, counts.entries, counts.empty, counts.mispredicted,
		       counts.stat.cross_2m, counts.stat.cross_4k, facts.lost, facts.complete);
	recording_facts_free(&facts);
	object_set_free(objects);
	input_options_free(&options);
	return ok ? STATUS_OK : cli_fail(&err, STATUS_FAILED);
}
