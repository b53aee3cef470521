// SPDX-License-Identifier: GPL-2.0-only
#include "base/number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

static bool made_of(const char *text, const char *characters)
{
	return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

bool number_parse(const char *text, uint64_t *value)
{
	const bool hex = strncasecmp(text, "0x", 2) == 0;

	if (!(hex ? made_of(text + 2, "0123456789abcdefABCDEF") : made_of(text, "0123456789")))
		return false;
	errno = 0;
	*value = strtoull(text, NULL, hex ? 16 : 10);
	return errno == 0;
}

bool number_parse_decimal(const char *text, double *value)
{
	char *end;

	if (!made_of(text, "0123456789."))
		return false;
	errno = 0;
	*value = strtod(text, &end);
	return errno == 0 && *end == '\0';
}

struct number_text number_grouped(uint64_t value)
{
	struct number_text grouped = {0};
	char digits[sizeof(grouped.text)];
	const int count = snprintf(digits, sizeof(digits), "%" PRIu64, value);
	char *next = grouped.text;

	for (int i = 0; i < count; i++) {
		if (i > 0 && (count - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return grouped;
}

struct number_text number_bytes(uint64_t bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	struct number_text size;
	double scaled = (double)bytes;
	size_t unit = 0;

	for (; scaled >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		scaled /= 1024;
	snprintf(size.text, sizeof(size.text), "%.*f %s", unit > 0, scaled, units[unit]);
	return size;
}
