// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Appends ": " and `tail`. A long beginning gives way, since the tail is the reason. */
static void append_reason(char *text, size_t capacity, const char *tail)
{
	const size_t tail_length = strnlen(tail, capacity * 3 / 4);
	const size_t start = strnlen(text, capacity - tail_length - sizeof(": "));

	snprintf(text + start, capacity - start, ": %.*s", (int)tail_length, tail);
}

void error_write(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->cause, sizeof(err->cause), format, args);
	va_end(args);
	if (code != 0)
		append_reason(err->cause, sizeof(err->cause), strerror(code));
	err->code = code;
	err->fix[0] = '\0';
}

void error_write_fix(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->fix, sizeof(err->fix), format, args);
	va_end(args);
}

void error_append_fix(struct error *err, const char *format, ...)
{
	size_t length = strlen(err->fix);
	va_list args;

	if (length > 0 && length < sizeof(err->fix) - 1)
		err->fix[length++] = '\n';
	va_start(args, format);
	vsnprintf(err->fix + length, sizeof(err->fix) - length, format, args);
	va_end(args);
}

void error_write_prefix(struct error *err, const char *format, ...)
{
	char cause[sizeof(err->cause)];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	append_reason(cause, sizeof(cause), err->cause);
	memcpy(err->cause, cause, sizeof(cause));
}
