/* SPDX-License-Identifier: GPL-2.0-only */
/* Folded stacks for flame graph tools: "outer;inner COUNT", one a line, in order of text. */
#ifndef BRREC_REPORT_EXPORT_FOLDED_H
#define BRREC_REPORT_EXPORT_FOLDED_H

#include <stdio.h>

#include "report/input/options.h"
#include "symbols/object_set.h"

struct folded_summary {
	bool of_pairs;  /* callers and callees, for want of call stacks */
	uint64_t total; /* calls if of pairs, else samples */
};

/*
 * Reads the inputs and writes what passes through `binary`, or all if that is NULL. It fails, with
 * nothing written, if there is nothing to write. A failure to write shows in ferror().
 */
bool folded_export(const struct input_options *options, struct object_set *objects,
                   const struct object *binary, FILE *out, struct folded_summary *summary,
                   notice_fn *warn, struct error *err);

#endif
