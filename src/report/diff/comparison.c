// SPDX-License-Identifier: GPL-2.0-only
#include "report/diff/comparison.h"

#include <string.h>

#include "base/macros.h"
#include "base/text.h"

enum {
	/* The tables share the risk evenly, so that many functions do not blunt the others. */
	TABLES = 3,
	DENSITY_ROWS = 3,
	SHARE_ROWS_BESIDE_TYPES = 6,
	COMPARISONS_PER_FUNCTION = 2,
};

static const struct ratio unmeasured;

static double threshold_for(size_t comparisons)
{
	return ratio_threshold(COMPARISON_RISK / TABLES, comparisons);
}

static struct contrast per_kib(struct contrast per_byte)
{
	per_byte.before *= KIB;
	per_byte.after *= KIB;
	per_byte.change *= KIB;
	per_byte.noise *= KIB;
	return per_byte;
}

/* ---- The histogram */

/* The type that a branch must be known to have to count; BRANCH_UNKNOWN if there is none. */
static enum branch_type type_behind(unsigned measure)
{
	if (measure == MEASURE_COND_FWD || measure == MEASURE_COND_BWD)
		return BRANCH_COND;
	return measure < BRANCH_TYPE_COUNT ? (enum branch_type)measure : BRANCH_UNKNOWN;
}

/* A count of 0 means nothing where a filter or a lack of types rules out any other. */
static bool can_measure(const struct profile *profile, unsigned measure)
{
	const enum branch_type type = type_behind(measure);

	return type == BRANCH_UNKNOWN || profile->stat.types[type] > 0 ||
	       (profile_admits(profile, type) &&
	        profile->stat.types[BRANCH_UNKNOWN] < profile->stat.branches);
}

static struct contrast contrast_measure(const struct comparison *comparison, unsigned measure,
                                        const struct ratio *before, const struct ratio *after,
                                        double threshold)
{
	struct contrast contrast = ratio_contrast(
		can_measure(&comparison->before->profile, measure) ? &before[measure] : &unmeasured,
		can_measure(&comparison->after->profile, measure) ? &after[measure] : &unmeasured,
		threshold);

	if (type_behind(measure) != BRANCH_UNKNOWN &&
	    diff_sides_differ_in_typing(comparison->before, comparison->after)) {
		contrast.change = contrast.noise = NAN;
		contrast.verdict = VERDICT_UNKNOWN;
	}
	return contrast;
}

static struct contrast contrast_density(const struct comparison *comparison, enum measure measure)
{
	return per_kib(contrast_measure(comparison, measure, comparison->before->sums.densities,
	                                comparison->after->sums.densities,
	                                threshold_for(DENSITY_ROWS)));
}

bool comparison_has_type(const struct comparison *comparison, enum branch_type type)
{
	return comparison->before->profile.stat.types[type] > 0 ||
	       comparison->after->profile.stat.types[type] > 0;
}

static void compare_shares(struct comparison *comparison)
{
	const struct diff_sums *before = &comparison->before->sums;
	const struct diff_sums *after = &comparison->after->sums;
	size_t rows = SHARE_ROWS_BESIDE_TYPES;

	for (enum branch_type type = 0; type < BRANCH_TYPE_COUNT; type++)
		rows += comparison_has_type(comparison, type);

	const double threshold = threshold_for(rows);
	for (unsigned i = 0; i < MEASURE_COUNT; i++)
		comparison->shares[i] =
			contrast_measure(comparison, i, before->shares, after->shares, threshold);
	comparison->mispredicted =
		ratio_contrast(&before->mispredicted, &after->mispredicted, threshold);
}

/* ---- Functions */

/* The busiest nameless code of a file whose name the other side does not have. May be NULL. */
static const struct function_sums *busiest_stranger(const struct table *own,
                                                    const struct table *other)
{
	const struct function_sums *busiest = NULL;

	for (size_t i = 0; i < own->count; i++) {
		const struct function_sums *function = table_at(own, i);

		if (!function->name && object_kind(function->object) == OBJECT_FILE &&
		    !table_find(other, &function->key) &&
		    (!busiest || function->share.part > busiest->share.part))
			busiest = function;
	}
	return busiest;
}

static bool has_majority(const struct function_sums *function, const struct diff_side *side)
{
	return function->share.part > side->profile.stat.branches / 2;
}

/* Stripped builds of one program, such as app and app.bolt, have no function name in common. */
static bool look_renamed(const struct comparison *comparison, const struct function_sums *before,
                         const struct function_sums *after)
{
	if (!before || !after)
		return false;

	const char *old_name = text_base_name(object_name(before->object));
	const char *new_name = text_base_name(object_name(after->object));
	const size_t stem = strcspn(old_name, ".-_");

	return (stem == strcspn(new_name, ".-_") && strncmp(old_name, new_name, stem) == 0) ||
	       (has_majority(before, comparison->before) && has_majority(after, comparison->after));
}

static bool add_pair(struct comparison *comparison, const struct function_sums *before,
                     const struct function_sums *after)
{
	return array_push(&comparison->functions,
	                  (struct function_change){.before = before, .after = after});
}

static bool pair_functions(struct comparison *comparison)
{
	const struct table *before = &comparison->before->sums.functions;
	const struct table *after = &comparison->after->sums.functions;
	const struct function_sums *renamed_from = busiest_stranger(before, after);
	const struct function_sums *renamed_to = busiest_stranger(after, before);

	if (!look_renamed(comparison, renamed_from, renamed_to))
		renamed_from = renamed_to = NULL;
	for (size_t i = 0; i < before->count; i++) {
		const struct function_sums *function = table_at(before, i);

		if (!add_pair(comparison, function,
		              function == renamed_from ? renamed_to
		                                       : table_find(after, &function->key)))
			return false;
	}
	for (size_t i = 0; i < after->count; i++) {
		const struct function_sums *function = table_at(after, i);
		const bool paired = table_find(before, &function->key) || function == renamed_to;

		if (!paired && !add_pair(comparison, NULL, function))
			return false;
	}
	return true;
}

static struct ratio share_of(const struct function_sums *function, const struct diff_side *side)
{
	return ratio_among(function ? function->share : unmeasured,
	                   &side->sums.shares[MEASURE_ALL]);
}

static void contrast_function(const struct comparison *comparison, struct function_change *change,
                              double threshold)
{
	const struct ratio before = share_of(change->before, comparison->before);
	const struct ratio after = share_of(change->after, comparison->after);

	change->share = ratio_contrast(&before, &after, threshold);
	change->per_kib = per_kib(
		ratio_contrast(change->before ? &change->before->density : &unmeasured,
	                       change->after ? &change->after->density : &unmeasured, threshold));
}

static bool is_real(const struct contrast *contrast)
{
	return contrast->verdict == VERDICT_LOWER || contrast->verdict == VERDICT_HIGHER;
}

bool function_change_is_real(const struct function_change *change)
{
	return is_real(&change->share) || is_real(&change->per_kib);
}

/* As a share of all branches: those that it gained or lost, or that its density accounts for. */
static double size_of(const struct function_change *change)
{
	const struct contrast *share = &change->share, *density = &change->per_kib;
	const double by_density = fmin(share->before, share->after) * fabs(density->change) /
	                          fmax(density->before, density->after);

	/* fmax ignores NAN. */
	return fmax(fmax(fabs(share->change), by_density), 0);
}

static int compare_changes(const void *left, const void *right)
{
	const struct function_change *a = left, *b = right;
	const struct function_sums *a_sums = function_change_any(a);
	const struct function_sums *b_sums = function_change_any(b);

	if (function_change_is_real(a) != function_change_is_real(b))
		return function_change_is_real(a) ? -1 : 1;
	if (size_of(a) != size_of(b))
		return COMPARE(size_of(b), size_of(a));
	if (a_sums->share.part != b_sums->share.part)
		return COMPARE(b_sums->share.part, a_sums->share.part);
	return strcmp(a_sums->name ? a_sums->name : object_name(a_sums->object),
	              b_sums->name ? b_sums->name : object_name(b_sums->object));
}

bool comparison_make(struct comparison *comparison, const struct diff_side *before,
                     const struct diff_side *after, struct error *err)
{
	comparison->before = before;
	comparison->after = after;
	diff_find_caveats(before, after, &comparison->caveats);
	comparison->per_kib.branches = contrast_density(comparison, MEASURE_ALL);
	comparison->per_kib.cond_fwd = contrast_density(comparison, MEASURE_COND_FWD);
	comparison->per_kib.cross_page = contrast_density(comparison, MEASURE_CROSS_PAGE);
	compare_shares(comparison);
	if (!pair_functions(comparison))
		return error_no_memory(err);

	const double threshold =
		threshold_for(COMPARISONS_PER_FUNCTION * comparison->functions.count);
	array_for_each(change, &comparison->functions)
		contrast_function(comparison, change, threshold);
	array_sort(&comparison->functions, compare_changes);
	return true;
}

void comparison_free(struct comparison *comparison)
{
	array_free(&comparison->functions);
}
