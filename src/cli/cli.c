// SPDX-License-Identifier: GPL-2.0-only
#include "cli/cli.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static void print_line(const char *prefix, const char *text)
{
	flockfile(stderr);
	fputs(prefix, stderr);
	text_write_escaped(stderr, text);
	fputc('\n', stderr);
	funlockfile(stderr);
}

__attribute__((format(printf, 2, 0))) static void print_formatted(const char *prefix,
                                                                  const char *format, va_list args)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, args);
	print_line(prefix, text);
}

void cli_notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_formatted("brrec: ", format, args);
	va_end(args);
}

void cli_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_formatted("brrec: warning: ", format, args);
	va_end(args);
}

int cli_fail(const struct error *err, int status)
{
	struct error copy = *err;
	char *rest;

	print_line("brrec: ", err->cause);
	for (const char *line = strtok_r(copy.fix, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		print_line("       ", line);
	return status;
}

bool cli_wants_colour(FILE *stream)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return isatty(fileno(stream)) && !(no_colour && no_colour[0] != '\0') &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}
