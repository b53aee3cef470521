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

/* Eight hexadecimal digits at once: each nibble is spread to a byte, and made a character. */
static inline void digits_put_eight(char *out, uint32_t value)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t bytes = value;

	bytes = (bytes | bytes << 16) & UINT64_C(0x0000ffff0000ffff);
	bytes = (bytes | bytes << 8) & UINT64_C(0x00ff00ff00ff00ff);
	bytes = (bytes | bytes << 4) & 0xf * ones;

	const uint64_t letters = ((bytes + 6 * ones) >> 4) & ones;
	bytes = htobe64(bytes + '0' * ones + letters * ('a' - '0' - 10));
	memcpy(out, &bytes, sizeof(bytes));
}

/* As "0x%lx". */
static inline char *digits_hex(char *out, uint64_t value)
{
	const unsigned unused = (unsigned)__builtin_clzll(value | 1) / 4;
	const uint64_t aligned = value << (4 * unused);

	out[0] = '0';
	out[1] = 'x';
	digits_put_eight(out + 2, (uint32_t)(aligned >> 32));
	digits_put_eight(out + 10, (uint32_t)aligned);
	return out + 18 - unused;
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
