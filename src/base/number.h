/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers as people type and read them, whatever the locale. */
#ifndef BRREC_BASE_NUMBER_H
#define BRREC_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* The whole of `text` as a decimal or 0x number. No sign, space or suffix is taken. */
bool number_parse(const char *text, uint64_t *value);
/* The whole of `text` as digits with an optional fraction, such as 2 or 0.5. */
bool number_parse_decimal(const char *text, double *value);

/* Returned by value, so that `number_grouped(n).text` can be an argument of printf. */
struct number_text {
	char text[32];
};

/* 1234567 as "1,234,567". */
struct number_text number_grouped(uint64_t value);
/* 1536 as "1.5 KiB". */
struct number_text number_bytes(uint64_t bytes);

/* The ending of a regular noun after `count`. */
static inline const char *number_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
