// SPDX-License-Identifier: GPL-2.0-only
#include "report/export/counts.h"

#include <inttypes.h>

#include "base/macros.h"

/* A branch, or a range. */
struct count {
	uint64_t from;
	uint64_t to;
	uint64_t times;
	uint64_t mispredicted;
};

typedef ARRAY(struct count) count_list;

/* How a converter wants addresses. With any other, each makes an empty profile and exits 0. */
static const struct convention {
	bool counts_from_first_segment; /* else they are ELF virtual addresses */
	bool plt_is_outside;
	bool takes_entries; /* branches from other objects */
	bool takes_exits;   /* branches to other objects */
	uint64_t outside;   /* what stands for the other object's address */
} conventions[] = {
	[EXPORT_BOLT] = {.takes_entries = true, .takes_exits = true, .outside = 0},
	[EXPORT_LLVM] = {.plt_is_outside = true, .takes_entries = true, .outside = 1},
	[EXPORT_AUTOFDO] = {.counts_from_first_segment = true},
};

struct listing {
	const struct object *object;
	const struct convention *convention;
	uint64_t base;
	count_list branches;
	count_list ranges;
};

static bool is_inside(const struct listing *listing, const struct location *place)
{
	return place->object == listing->object && !(listing->convention->plt_is_outside &&
	                                             object_is_plt(place->object, place->address));
}

static bool add_edge(struct listing *listing, const struct profile_edge *edge)
{
	const struct convention *convention = listing->convention;
	const bool from_inside = is_inside(listing, &edge->from);
	const bool to_inside = is_inside(listing, &edge->to);
	const struct count count = {
		.from = from_inside ? edge->from.address - listing->base : convention->outside,
		.to = to_inside ? edge->to.address - listing->base : convention->outside,
		.times = edge->count,
		.mispredicted = edge->costs.mispredicted,
	};
	const bool wanted = from_inside ? to_inside || convention->takes_exits
	                                : to_inside && convention->takes_entries;

	return !wanted || !subject_edge_is_programs(edge) || array_push(&listing->branches, count);
}

static bool add_range(struct listing *listing, const struct profile_range *range)
{
	const struct count count = {range->start - listing->base, range->end - listing->base,
	                            range->count, 0};

	/* Stubs have no source lines, and BOLT takes their ranges for a mismatch. */
	if (range->object != listing->object || object_is_plt(range->object, range->start))
		return true;
	return array_push(&listing->ranges, count);
}

static int compare_counts(const void *left, const void *right)
{
	const struct count *a = left;
	const struct count *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void sort_and_merge(count_list *counts)
{
	struct count *last = NULL;
	size_t kept = 0;

	array_sort(counts, compare_counts);
	array_for_each(count, counts) {
		if (last && compare_counts(last, count) == 0) {
			last->times += count->times;
			last->mispredicted += count->mispredicted;
		} else {
			last = &counts->items[kept++];
			*last = *count;
		}
	}
	counts->count = kept;
}

static bool fill(struct listing *listing, const struct profile *profile)
{
	array_for_each(edge, &profile->edges)
		if (!add_edge(listing, edge))
			return false;
	array_for_each(range, &profile->ranges)
		if (!add_range(listing, range))
			return false;
	sort_and_merge(&listing->branches);
	return true;
}

static void write_pre_aggregated(const struct listing *listing, FILE *out)
{
	array_for_each(branch, &listing->branches)
		fprintf(out, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu64 "\n", branch->from,
		        branch->to, branch->times, branch->mispredicted);
	array_for_each(range, &listing->ranges)
		fprintf(out, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", range->from, range->to,
		        range->times);
}

static void write_section(const count_list *counts, const char *joint, FILE *out)
{
	fprintf(out, "%zu\n", counts->count);
	array_for_each(count, counts)
		fprintf(out, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", count->from, joint,
		        count->to, count->times);
}

static void write_listing(const struct listing *listing, enum export_format format, FILE *out)
{
	if (format == EXPORT_BOLT) {
		write_pre_aggregated(listing, out);
		return;
	}
	write_section(&listing->ranges, "-", out);
	if (format == EXPORT_AUTOFDO)
		fputs("0\n", out); /* single addresses, which ranges make needless */
	write_section(&listing->branches, "->", out);
}

bool counts_write(const struct subject *subject, enum export_format format, FILE *out,
                  struct error *err)
{
	struct listing listing = {.object = subject->object, .convention = &conventions[format]};

	if (listing.convention->counts_from_first_segment)
		listing.base = object_first_address(subject->object);

	const bool filled = fill(&listing, &subject->profile);
	if (filled)
		write_listing(&listing, format, out);
	array_free(&listing.branches);
	array_free(&listing.ranges);
	return filled || error_no_memory(err);
}
