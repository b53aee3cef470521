/* SPDX-License-Identifier: GPL-2.0-only */
/* Folded stacks for flame graph tools: "outer;inner COUNT", one a line, in order of text. */
#ifndef BRREC_REPORT_EXPORT_FOLDED_H
#define BRREC_REPORT_EXPORT_FOLDED_H

#include <stdio.h>

#include "report/input/options.h"
#include "symbols/object_set.h"

struct folded_line {
	char *stack; /* owned */
	uint64_t count;
};

struct folded {
	ARRAY(struct folded_line) lines;
	bool of_pairs;  /* callers and callees, for want of call stacks */
	uint64_t total; /* calls if of pairs, else samples */
};

/*
 * Reads the inputs, and keeps what passes through `binary`, or all if that is NULL. It fails if
 * that is nothing. Call folded_free either way.
 */
bool folded_load(struct folded *folded, const struct input_options *options,
                 struct object_set *objects, const struct object *binary, notice_fn *warn,
                 struct error *err);
/* A failure shows in ferror(). */
void folded_write(const struct folded *folded, FILE *out);
void folded_free(struct folded *folded);

#endif
