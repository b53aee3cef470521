// SPDX-License-Identifier: GPL-2.0-only
#include "branch/stat.h"

enum {
	SHIFT_4K = 12,
	SHIFT_2M = 21,
};

unsigned branch_shape_of(uint64_t from, uint64_t to)
{
	if (from == 0 || to == 0)
		return 0;

	const unsigned direction = to > from ? BRANCH_FORWARD : BRANCH_BACKWARD;
	if ((from ^ to) >> SHIFT_2M)
		return direction | BRANCH_CROSS_2M;
	if ((from ^ to) >> SHIFT_4K)
		return direction | BRANCH_CROSS_4K;
	return direction;
}

void branch_type_stat_add(struct branch_type_stat *stat, enum branch_type type, unsigned shape,
                          uint64_t count)
{
	stat->branches += count;
	stat->types[type] += count;
	if (type == BRANCH_COND && (shape & BRANCH_FORWARD))
		stat->cond_fwd += count;
	if (type == BRANCH_COND && (shape & BRANCH_BACKWARD))
		stat->cond_bwd += count;
	if (shape & BRANCH_CROSS_4K)
		stat->cross_4k += count;
	if (shape & BRANCH_CROSS_2M)
		stat->cross_2m += count;
}

void branch_type_stat_merge(struct branch_type_stat *sum, const struct branch_type_stat *part)
{
	sum->branches += part->branches;
	for (int type = 0; type < BRANCH_TYPE_COUNT; type++)
		sum->types[type] += part->types[type];
	sum->cond_fwd += part->cond_fwd;
	sum->cond_bwd += part->cond_bwd;
	sum->cross_4k += part->cross_4k;
	sum->cross_2m += part->cross_2m;
}
