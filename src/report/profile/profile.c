// SPDX-License-Identifier: GPL-2.0-only
#include "report/profile/profile.h"

#include "base/macros.h"
#include "base/number.h"
#include "branch/filter.h"

enum {
	LACKS_NAMED = 5
};

bool profile_check_stacks(const struct profile *profile, struct error *err)
{
	const struct recording_facts *facts = &profile->facts;
	const bool passed_over = facts->has_stacks && facts->samples < facts->samples_read;

	return profile->entries > 0 || passed_over || !facts->complete ||
	       recording_facts_explain_no_stacks(facts, err);
}

bool profile_admits(const struct profile *profile, enum branch_type type)
{
	return (profile->facts.filters_differ ||
	        branch_filter_admits(profile->facts.filter, type)) &&
	       branch_filter_admits(profile->filter, type);
}

void profile_warn_of_lacks(const struct profile *profile, notice_fn *warn)
{
	const uint64_t unknown = profile->stat.types[BRANCH_UNKNOWN];
	const size_t named = MIN(profile->lacks.count, LACKS_NAMED);

	if (unknown > 0)
		warn("%s of %s branches stayed UNKNOWN", number_grouped(unknown).text,
		     number_grouped(profile->stat.branches).text);
	for (size_t i = 0; i < named; i++)
		warn("no code for %s: %s", object_name(profile->lacks.items[i].object),
		     object_problem(profile->lacks.items[i].object));
	if (named < profile->lacks.count)
		warn("no code for %zu more; 'brrec report --format json' lists them all",
		     profile->lacks.count - named);
}

void profile_free(struct profile *profile)
{
	recording_facts_free(&profile->facts);
	array_free(&profile->edges);
	array_free(&profile->lacks);
	array_free(&profile->ranges);
	array_free(&profile->threads);
}

void profile_costs_add(struct profile_costs *sum, const struct profile_costs *part)
{
	sum->predictions += part->predictions;
	sum->mispredicted += part->mispredicted;
	sum->timed += part->timed;
	sum->cycles += part->cycles;
}

void profile_edge_tally(const struct profile_edge *edge, struct branch_type_stat *stat)
{
	stat->branches += edge->count;
	stat->types[edge->type] += edge->count;
	stat->cross_4k += edge->cross_4k;
	stat->cross_2m += edge->cross_2m;
	if (edge->type == BRANCH_COND) {
		stat->cond_fwd += edge->forward;
		stat->cond_bwd += edge->backward;
	}
}

int profile_location_compare(const struct location *a, const struct location *b)
{
	if (a->object != b->object)
		return COMPARE(object_index(a->object), object_index(b->object));
	return COMPARE(a->address, b->address);
}
