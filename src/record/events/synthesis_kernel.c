// SPDX-License-Identifier: GPL-2.0-only
/* Where the kernel and its modules lie. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "perfdata/encode.h"
#include "record/events/synthesis.h"

struct line_reader {
	FILE *file;
	char line[4096];
	char *fields[6]; /* the first few; NULL beyond the line's last */
};

static bool line_reader_open(struct line_reader *reader, const char *root, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", root, name);
	reader->file = fopen(path, "re");
	return reader->file != NULL;
}

static bool line_reader_next(struct line_reader *reader)
{
	char *rest = NULL;

	if (!fgets(reader->line, sizeof(reader->line), reader->file))
		return false;
	for (size_t i = 0; i < COUNT_OF(reader->fields); i++)
		reader->fields[i] = strtok_r(i == 0 ? reader->line : NULL, " \t\n", &rest);
	return true;
}

static void add_mapping(const struct synthesis *synthesis, struct perfdata_mmap map)
{
	const struct perfdata_origin origin = {
		.pid = PERFDATA_KERNEL_PID, .time = synthesis->time, .id = synthesis->id};

	map.pid = PERFDATA_KERNEL_PID;
	map.cpumode = PERF_RECORD_MISC_KERNEL;
	map.prot = PROT_READ | PROT_EXEC;
	perfdata_encode_mmap(synthesis->out, synthesis->attr, &origin, &map);
}

/*
 * The symbol at which the text starts, and its address; 0 if that is hidden. It is among the first
 * lines. Reading on to the text's end would take tens of milliseconds.
 */
static uint64_t find_text(const char *root, const char **symbol)
{
	struct line_reader reader;
	uint64_t address = 0;

	*symbol = NULL;
	if (!line_reader_open(&reader, root, "/proc/kallsyms"))
		return 0;
	while (!*symbol && line_reader_next(&reader) && reader.fields[2]) {
		if (strcmp(reader.fields[2], "_text") == 0)
			*symbol = "_text";
		else if (strcmp(reader.fields[2], "_stext") == 0)
			*symbol = "_stext";
		address = strtoull(reader.fields[0], NULL, 16);
	}
	fclose(reader.file);
	return *symbol ? address : 0;
}

/* Returns where the kernel's text ends at the latest: at the first module above it. */
static uint64_t add_modules(const struct synthesis *synthesis, const char *root, uint64_t text)
{
	struct line_reader reader;
	uint64_t text_end = UINT64_MAX;
	char name[128];

	if (!line_reader_open(&reader, root, "/proc/modules"))
		return text_end;
	/* NAME SIZE USES USERS STATE ADDRESS */
	while (line_reader_next(&reader)) {
		const uint64_t start = reader.fields[5] ? strtoull(reader.fields[5], NULL, 16) : 0;

		if (start == 0)
			continue;
		snprintf(name, sizeof(name), "[%s]", reader.fields[0]);
		add_mapping(synthesis,
		            (struct perfdata_mmap){.start = start,
		                                   .length = strtoull(reader.fields[1], NULL, 10),
		                                   .path = name});
		if (start > text)
			text_end = MIN(text_end, start);
	}
	fclose(reader.file);
	return text_end;
}

bool synthesis_add_kernel(const struct synthesis *synthesis)
{
	const char *root = synthesis->root ? synthesis->root : "";
	const char *symbol;
	const uint64_t text = find_text(root, &symbol);
	struct buffer modules = {0};
	struct synthesis into_modules = *synthesis;
	char name[32];

	if (text == 0)
		return false;
	into_modules.out = &modules;
	snprintf(name, sizeof(name), "[kernel.kallsyms]%s", symbol);

	/* perf finds how far the kernel was moved from the symbol in the name and the offset. */
	add_mapping(synthesis,
	            (struct perfdata_mmap){.start = text,
	                                   .length = add_modules(&into_modules, root, text) - text,
	                                   .file_offset = text,
	                                   .path = name});
	buffer_append(synthesis->out, modules.bytes, modules.size);
	synthesis->out->failed |= modules.failed;
	buffer_free(&modules);
	return true;
}
