/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums up the hardware index and the branch counters of stacks. Private to profile_load. */
#ifndef BRREC_REPORT_PROFILE_EXTRAS_H
#define BRREC_REPORT_PROFILE_EXTRAS_H

#include "report/profile/profile.h"

/* The kernel's hw_idx for "unknown". */
#define PROFILE_NO_INDEX UINT64_MAX

/* Adds a stack. If it has counters, `branches` must list those of its entries that count. */
void profile_extras_add(struct profile_extras *extras, const struct stream_sample *sample,
                        const struct profile_branch *branches, size_t count);

#endif
