/* SPDX-License-Identifier: GPL-2.0-only */
/* Command-line parsing that returns its errors, so that parsers can be tested and fuzzed. */
#ifndef BRREC_CLI_ARGUMENTS_H
#define BRREC_CLI_ARGUMENTS_H

#include <argp.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/*
 * Runs argp over the arguments, in order, with `input` for the parser. A parser that refuses a
 * value fills `err`, which its input must lead it to, and returns EINVAL. An unknown option is
 * named by getopt on standard error; `err` then points to --help. --help and --usage print and
 * exit.
 */
bool arguments_parse(const struct argp *argp, int argc, char **argv, void *input,
                     struct error *err);

/* The value of `option` as a whole number from `min` to `max`. */
bool arguments_number(const char *option, const char *text, uint64_t min, uint64_t max,
                      uint64_t *value, struct error *err);

/* The value of `option` as an index into `names`. The error lists them. */
bool arguments_choice(const char *option, const char *text, const char *const *names, size_t count,
                      int *index, struct error *err);

/* The value of -z: a zstd level, 0 for none, or NULL for the default. */
bool arguments_level(const char *text, int *level, struct error *err);

#endif
