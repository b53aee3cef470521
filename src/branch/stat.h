/* SPDX-License-Identifier: GPL-2.0-only */
/* The branch histogram: types, directions and page crossings. */
#ifndef BRREC_BRANCH_STAT_H
#define BRREC_BRANCH_STAT_H

#include <stdint.h>

#include "branch/type.h"

/* Where a branch goes, as a set of these bits. At most one crossing and one direction are set. */
enum branch_shape {
	BRANCH_FORWARD = 1 << 0,
	BRANCH_BACKWARD = 1 << 1,
	BRANCH_CROSS_4K = 1 << 2,
	BRANCH_CROSS_2M = 1 << 3,
};

struct branch_type_stat {
	uint64_t branches;
	uint64_t types[BRANCH_TYPE_COUNT];
	uint64_t cond_fwd;
	uint64_t cond_bwd;
	uint64_t cross_4k;
	uint64_t cross_2m;
};

/* The shape of a branch between two run-time addresses. With one hidden (zero), it has none. */
unsigned branch_shape_of(uint64_t from, uint64_t to);

/* Counts `count` branches of one type and shape. Only COND counts towards a direction. */
void branch_type_stat_add(struct branch_type_stat *stat, enum branch_type type, unsigned shape,
                          uint64_t count);

#endif
