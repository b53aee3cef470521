// SPDX-License-Identifier: GPL-2.0-only
#include "report/export/advice.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"

enum {
	OLDEST_LLVM = 14,
	NEWEST_LLVM = 40,
};

/*
 * %p is the profile, %b the executable, and %n its last name, from which results take theirs. %r is
 * the option that BOLT refuses without relocations.
 */
static const struct step {
	const char *tool;
	const char *arguments;
} steps[][2] = {
	[EXPORT_BOLT] = {{"perf2bolt", "--pa -p %p -o %n.fdata %b"},
                         {"llvm-bolt", "%b -o %n.bolt -data %n.fdata -reorder-blocks=ext-tsp%r "
                                       "-split-functions -split-all-cold"}},
	[EXPORT_LLVM] =
		{{"llvm-profgen",
                  "--binary=%b --unsymbolized-profile=%p --use-offset=0 -o %n.prof"},
                 {NULL,
                  "compile again with -fprofile-sample-use=%n.prof -fsample-profile-use-profi"}},
	[EXPORT_AUTOFDO] =
		{{"create_gcov", "--binary=%b --profiler=text --profile=%p "
                                 "--gcov=%n.gcov -gcov_version=2"},
                 {NULL,
                  "compile again with -fauto-profile=%n.gcov (for gcc 12, see brrec-export(1))"}},
	[EXPORT_FOLDED] = {{"flamegraph.pl", "%p >flame.svg"}},
};

static bool has_relocations(const struct object *binary)
{
	return object_has_section(binary, ".rela.text");
}

void advice_check_binary(enum export_format format, const struct object *binary, notice_fn *warn)
{
	const char *path = object_path(binary);

	if (format == EXPORT_BOLT) {
		if (!object_has_section(binary, ".symtab"))
			warn("%s is stripped, and BOLT needs its symbols", path);
		else if (!has_relocations(binary))
			warn("%s was linked without -Wl,--emit-relocs, so BOLT cannot reorder its "
			     "functions",
			     path);
	} else if (!object_has_section(binary, ".debug_line")) {
		warn("%s has no line tables, without which the profile comes out empty; build with "
		     "%s",
		     path,
		     format == EXPORT_LLVM ? "-gline-tables-only -fdebug-info-for-profiling"
		                           : "-gdwarf-4");
	} else if (format == EXPORT_AUTOFDO && object_has_section(binary, ".debug_line_str")) {
		warn("%s has DWARF 5, of which AutoFDO 0.19 makes an empty profile; build with "
		     "-gdwarf-4",
		     path);
	}
}

static bool is_on_path(const char *tool)
{
	char candidate[PATH_MAX];

	for (const char *rest = getenv("PATH"); rest && *rest;) {
		const size_t length = strcspn(rest, ":");

		if (snprintf(candidate, sizeof(candidate), "%.*s/%s", (int)length, rest, tool) <
		            PATH_MAX &&
		    access(candidate, X_OK) == 0)
			return true;
		rest += length + (rest[length] == ':');
	}
	return false;
}

/*
 * Debian puts LLVM's tools on the path only as NAME-VERSION, and under such a name perf2bolt does
 * another job. So they are named where they lie.
 */
static void append_tool(struct buffer *line, const char *tool)
{
	char path[NAME_MAX];

	for (int version = is_on_path(tool) ? 0 : NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
		snprintf(path, sizeof(path), "/usr/lib/llvm-%d/bin/%s", version, tool);
		if (access(path, X_OK) == 0) {
			tool = path;
			break;
		}
	}
	buffer_printf(line, "%s ", tool);
}

static void append_path(struct buffer *line, const char *path)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
	const char *quote = path[strspn(path, plain)] == '\0' ? "" : "'";

	buffer_printf(line, "%s%s", path[0] == '-' ? "./" : "", quote);
	for (; *path; path++) {
		if (*path == '\'')
			buffer_printf(line, "'\"'\"'");
		else
			buffer_printf(line, "%c", *path);
	}
	buffer_printf(line, "%s", quote);
}

static void append_arguments(struct buffer *line, const char *pattern, const char *profile,
                             const struct object *binary)
{
	for (; *pattern; pattern++) {
		if (*pattern != '%')
			buffer_printf(line, "%c", *pattern);
		else if (*++pattern == 'p')
			append_path(line, profile);
		else if (*pattern == 'b')
			append_path(line, object_path(binary));
		else if (*pattern == 'n')
			append_path(line, text_base_name(object_path(binary)));
		else if (has_relocations(binary))
			buffer_printf(line, " -reorder-functions=cdsort");
	}
}

void advice_tell_next(enum export_format format, const char *profile, const struct object *binary,
                      notice_fn *tell)
{
	for (size_t i = 0; i < COUNT_OF(steps[format]) && steps[format][i].arguments; i++) {
		const struct step *step = &steps[format][i];
		struct buffer line = {0};

		if (step->tool)
			append_tool(&line, step->tool);
		append_arguments(&line, step->arguments, profile, binary);
		if (!line.failed)
			tell("%s: %s", i == 0 ? "next" : "then", (const char *)line.bytes);
		buffer_free(&line);
	}
}
