// SPDX-License-Identifier: GPL-2.0-only
#include "branch/stat.h"

enum {
	SHIFT_4K = 12,
	SHIFT_2M = 21,
};

/* These two avoid branches, which would be as hard to predict as the recorded ones. */

unsigned branch_shape_of(uint64_t from, uint64_t to)
{
	const unsigned known = (from != 0) & (to != 0);
	const unsigned backward = to <= from;
	const unsigned beyond_4k = (from ^ to) >> SHIFT_4K != 0;
	const unsigned beyond_2m = (from ^ to) >> SHIFT_2M != 0;

	return known * ((backward ^ 1) * BRANCH_FORWARD + backward * BRANCH_BACKWARD +
	                (beyond_4k - beyond_2m) * BRANCH_CROSS_4K + beyond_2m * BRANCH_CROSS_2M);
}

void branch_type_stat_add(struct branch_type_stat *stat, enum branch_type type, unsigned shape,
                          uint64_t count)
{
	const uint64_t conditional = count * (type == BRANCH_COND);

	stat->branches += count;
	stat->types[type] += count;
	stat->cond_fwd += conditional * (shape / BRANCH_FORWARD & 1);
	stat->cond_bwd += conditional * (shape / BRANCH_BACKWARD & 1);
	stat->cross_4k += count * (shape / BRANCH_CROSS_4K & 1);
	stat->cross_2m += count * (shape / BRANCH_CROSS_2M & 1);
}
