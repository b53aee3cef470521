// SPDX-License-Identifier: GPL-2.0-only
/* Where the kernel and its modules lie. */
#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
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

static struct perfdata_build_id read_build_id(const char *notes_path)
{
	struct perfdata_build_id id = {0};
	struct buffer notes = {0};
	Elf64_Nhdr note;

	if (!file_load(notes_path, MIB, &notes))
		notes.size = 0;
	for (size_t at = 0; id.size == 0 && at + sizeof(note) <= notes.size;) {
		memcpy(&note, notes.bytes + at, sizeof(note));

		const size_t name = at + sizeof(note);
		const size_t body = name + ROUND_UP((size_t)note.n_namesz, 4);
		at = body + ROUND_UP((size_t)note.n_descsz, 4);
		if (at <= notes.size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    memcmp(notes.bytes + name, "GNU", 4) == 0 &&
		    note.n_descsz <= sizeof(id.bytes)) {
			id.size = (uint8_t)note.n_descsz;
			memcpy(id.bytes, notes.bytes + body, id.size);
		}
	}
	buffer_free(&notes);
	return id;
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
	char notes[PATH_MAX];
	char name[128];

	if (!line_reader_open(&reader, root, "/proc/modules"))
		return text_end;
	/* NAME SIZE USES USERS STATE ADDRESS */
	while (line_reader_next(&reader)) {
		const uint64_t start = reader.fields[5] ? strtoull(reader.fields[5], NULL, 16) : 0;

		if (start == 0)
			continue;
		snprintf(name, sizeof(name), "[%s]", reader.fields[0]);
		snprintf(notes, sizeof(notes), "%s/sys/module/%s/notes/.note.gnu.build-id", root,
		         reader.fields[0]);
		add_mapping(synthesis,
		            (struct perfdata_mmap){.start = start,
		                                   .length = strtoull(reader.fields[1], NULL, 10),
		                                   .build_id = read_build_id(notes),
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
	char notes[PATH_MAX];
	char name[32];

	if (text == 0)
		return false;
	into_modules.out = &modules;
	snprintf(name, sizeof(name), "[kernel.kallsyms]%s", symbol);
	snprintf(notes, sizeof(notes), "%s/sys/kernel/notes", root);

	/* perf finds how far the kernel was moved from the symbol in the name and the offset. */
	add_mapping(synthesis,
	            (struct perfdata_mmap){.start = text,
	                                   .length = add_modules(&into_modules, root, text) - text,
	                                   .file_offset = text,
	                                   .build_id = read_build_id(notes),
	                                   .path = name});
	buffer_append(synthesis->out, modules.bytes, modules.size);
	synthesis->out->failed |= modules.failed;
	buffer_free(&modules);
	return true;
}
