/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Numbers as text, many times faster than printf. Each function writes at `out`, which has room for
 * DIGITS_ROOM bytes, and returns the end of what counts. No NUL is written.
 */
#ifndef BRREC_REPORT_SCRIPT_DIGITS_H
#define BRREC_REPORT_SCRIPT_DIGITS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
	DIGITS_ROOM = 20
};

/* The compiler turns these into whatever vector instructions the machine has. */
typedef int8_t digits_bytes __attribute__((vector_size(16)));
typedef uint64_t digits_words __attribute__((vector_size(16)));

/* As "0x%lx". All sixteen digits are made at once, and with no branch to mispredict. */
static inline char *digits_hex(char *out, uint64_t value)
{
	const unsigned unused = (unsigned)__builtin_clzll(value | 1) / 4;
	const digits_words word = {htobe64(value << (4 * unused))};
	const digits_bytes high = (digits_bytes)(word >> 4) & 0xf;
	const digits_bytes low = (digits_bytes)word & 0xf;
	const digits_bytes nibbles = {high[0], low[0], high[1], low[1], high[2], low[2],
	                              high[3], low[3], high[4], low[4], high[5], low[5],
	                              high[6], low[6], high[7], low[7]};
	const digits_bytes digits = nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10));

	out[0] = '0';
	out[1] = 'x';
	memcpy(out + 2, &digits, sizeof(digits));
	return out + 2 + sizeof(digits) - unused;
}

static inline char *digits_decimal(char *out, uint64_t value)
{
	char *end = out + 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > out; value /= 10)
		*--digit = (char)('0' + value % 10);
	return end;
}

#endif
