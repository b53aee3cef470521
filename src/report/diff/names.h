/* SPDX-License-Identifier: GPL-2.0-only */
/* Function names that stay the same from one build to the next. */
#ifndef BRREC_REPORT_DIFF_NAMES_H
#define BRREC_REPORT_DIFF_NAMES_H

#include <stddef.h>

/*
 * The length of `name` without the suffixes that compilers, linkers and BOLT give to the parts and
 * copies of a function: 5 for "parse.isra.0.cold". Never 0 unless the name is empty.
 */
size_t function_stem_length(const char *name);

#endif
