/* SPDX-License-Identifier: GPL-2.0-only */
/* Two recordings side by side, with a verdict on each difference. */
#ifndef BRREC_REPORT_DIFF_COMPARISON_H
#define BRREC_REPORT_DIFF_COMPARISON_H

#include <stdio.h>

#include "report/diff/side.h"

/* The chance that two recordings of one behaviour show any difference beyond noise. */
#define COMPARISON_RISK 0.01

struct function_change {
	const struct function_sums *before, *after; /* one may be NULL */
	struct contrast share;
	struct contrast per_kib;
};

/* It borrows the sides. */
struct comparison {
	const struct diff_side *before, *after;
	struct diff_caveats caveats;
	/* Taken branches per KiB of code run. */
	struct {
		struct contrast branches, cond_fwd, cross_page;
	} per_kib;
	struct contrast shares[MEASURE_COUNT];
	struct contrast mispredicted;
	/* Those beyond noise first; within each kind, the largest change first. */
	ARRAY(struct function_change) functions;
};

/* Fills a zeroed comparison, and fails only for lack of memory. Free it either way. */
bool comparison_make(struct comparison *comparison, const struct diff_side *before,
                     const struct diff_side *after, struct error *err);
void comparison_free(struct comparison *comparison);

/* Whether either side has a branch of this type. */
bool comparison_has_type(const struct comparison *comparison, enum branch_type type);

/* The side to take its name and object from. */
static inline const struct function_sums *function_change_any(const struct function_change *change)
{
	return change->after ? change->after : change->before;
}

bool function_change_is_real(const struct function_change *change);

/*
 * Both show the first `top` functions, or all if that is 0. They fail only for lack of memory: a
 * failed write shows in ferror().
 */
bool comparison_print_text(const struct comparison *comparison, size_t top, FILE *out,
                           struct error *err);
bool comparison_print_json(const struct comparison *comparison, size_t top, FILE *out,
                           struct error *err);

#endif
