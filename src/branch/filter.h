/* SPDX-License-Identifier: GPL-2.0-only */
/* Branch filters: the argument of -j, held as the kernel's `branch_sample_type`. */
#ifndef BRREC_BRANCH_FILTER_H
#define BRREC_BRANCH_FILTER_H

#include <stdint.h>

#include "base/error.h"
#include "branch/type.h"

/* Spelled out because the host's headers may predate some of them. */
enum branch_filter_bit {
	FILTER_USER = 1 << 0,
	FILTER_KERNEL = 1 << 1,
	FILTER_HV = 1 << 2,
	FILTER_ANY = 1 << 3,
	FILTER_ANY_CALL = 1 << 4,
	FILTER_ANY_RETURN = 1 << 5,
	FILTER_IND_CALL = 1 << 6,
	FILTER_ABORT_TX = 1 << 7,
	FILTER_IN_TX = 1 << 8,
	FILTER_NO_TX = 1 << 9,
	FILTER_COND = 1 << 10,
	FILTER_CALL_STACK = 1 << 11,
	FILTER_IND_JUMP = 1 << 12,
	FILTER_CALL = 1 << 13,
	FILTER_NO_FLAGS = 1 << 14,
	FILTER_NO_CYCLES = 1 << 15,
	FILTER_SAVE_TYPE = 1 << 16,
	FILTER_HW_INDEX = 1 << 17,
	FILTER_SAVE_PRIV = 1 << 18,
	FILTER_COUNTERS = 1 << 19,
};

#define FILTER_PRIVILEGES ((uint64_t)(FILTER_USER | FILTER_KERNEL | FILTER_HV))
/* The bits that choose branches by type. */
#define FILTER_TYPES                                                                               \
	((uint64_t)(FILTER_ANY | FILTER_ANY_CALL | FILTER_ANY_RETURN | FILTER_IND_CALL |           \
	            FILTER_COND | FILTER_IND_JUMP | FILTER_CALL))
#define FILTER_TRANSACTIONS ((uint64_t)(FILTER_ABORT_TX | FILTER_IN_TX | FILTER_NO_TX))
/* The bits that say what to save of each branch, not which branches. */
#define FILTER_DETAILS                                                                             \
	((uint64_t)(FILTER_NO_FLAGS | FILTER_NO_CYCLES | FILTER_SAVE_TYPE | FILTER_HW_INDEX |      \
	            FILTER_SAVE_PRIV | FILTER_COUNTERS))

/*
 * Adds `any` to a filter that chooses no branches itself. Privileges, in_tx and no_tx only narrow a
 * choice: given alone, hardware lets nothing through.
 */
uint64_t branch_filter_complete(uint64_t filter);

/*
 * Parses comma-separated names, perf's or the kernel's, in any case, and completes the filter. The
 * error lists the valid names.
 */
bool branch_filter_parse(const char *text, uint64_t *filter, struct error *err);

struct branch_filter_text {
	char text[192];
};

/* perf's names for the bits, types first: "any,u". Unknown bits are left out. */
struct branch_filter_text branch_filter_name(uint64_t filter);

/*
 * Whether the type bits of `filter` let a branch of this type through, by the rules of x86
 * hardware. A filter without type bits lets all through, unless it is `stack`, which holds calls.
 */
bool branch_filter_admits(uint64_t filter, enum branch_type type);

/* Whether stacks taken under `filter` hold every taken branch, so that they imply fall-throughs. */
bool branch_filter_is_gapless(uint64_t filter);

#endif
