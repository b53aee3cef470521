// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/line_table.h"

#include <elfutils/libdw.h>

#include "base/macros.h"

enum {
	MAX_RANGES = 1 << 24
};

struct unit_range {
	uint64_t start;
	uint64_t end;
	Dwarf_Off unit;
};

struct line_table {
	Dwarf *dwarf;
	Dwarf *supplement;
	ARRAY(struct unit_range) ranges; /* our own index: clang writes no .debug_aranges */
};

bool elf_file_has_lines(const struct elf_file *file)
{
	struct elf_section section;

	/* A module's DWARF means nothing until it is relocated. */
	return !file->is_relocatable && (elf_file_find_section(file, ".debug_line", &section) ||
	                                 elf_file_find_section(file, ".zdebug_line", &section));
}

static bool index_unit(struct line_table *table, Dwarf_Die *unit)
{
	struct unit_range range = {.unit = dwarf_dieoffset(unit)};
	Dwarf_Addr base;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(unit, next, &base, &range.start, &range.end)) > 0) {
		/* Linkers leave the functions that they discard at address 0 or 1. */
		if (range.start <= 1 || range.start >= range.end)
			continue;
		if (table->ranges.count == MAX_RANGES || !array_push(&table->ranges, range))
			return false;
	}
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left;
	const struct unit_range *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->unit, a->unit);
}

static bool index_units(struct line_table *table)
{
	Dwarf_Die unit;

	/* Not asking for split units keeps libdw from opening the paths that they name. */
	for (Dwarf_CU *at = NULL;
	     dwarf_get_units(table->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
		if (unit.addr && !index_unit(table, &unit))
			return false;
	array_sort(&table->ranges, compare_ranges);
	return true;
}

/* Unless it is handed the supplement, libdw opens whatever path the file names, a FIFO too. */
static bool attach_supplement(struct line_table *table, const struct elf_file *file,
                              const struct elf_file *supplement)
{
	struct elf_section link;

	if (!supplement)
		return !elf_file_find_section(file, ".gnu_debugaltlink", &link) &&
		       !elf_file_find_section(file, ".zgnu_debugaltlink", &link);
	table->supplement = dwarf_begin_elf(supplement->elf, DWARF_C_READ, NULL);
	if (table->supplement)
		dwarf_setalt(table->dwarf, table->supplement);
	return table->supplement != NULL;
}

struct line_table *line_table_new(const struct elf_file *file, const struct elf_file *supplement)
{
	struct line_table *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (table->dwarf && attach_supplement(table, file, supplement) && index_units(table))
		return table;
	line_table_free(table);
	return NULL;
}

void line_table_free(struct line_table *table)
{
	if (!table)
		return;
	dwarf_end(table->dwarf);
	dwarf_end(table->supplement);
	array_free(&table->ranges);
	free(table);
}

static const struct unit_range *find_range(const struct line_table *table, uint64_t address)
{
	const size_t after = array_count_up_to(&table->ranges, start, address);

	if (after == 0 || address >= table->ranges.items[after - 1].end)
		return NULL;
	return &table->ranges.items[after - 1];
}

struct source_line line_table_find(struct line_table *table, uint64_t address)
{
	const struct unit_range *range = find_range(table, address);
	Dwarf_Die unit;
	int number;

	if (!range || !dwarf_offdie(table->dwarf, range->unit, &unit))
		return (struct source_line){0};

	Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
	/* Line 0 marks code that belongs to no one line. */
	if (!line || dwarf_lineno(line, &number) != 0 || number <= 0)
		return (struct source_line){0};
	return (struct source_line){dwarf_linesrc(line, NULL, NULL), (unsigned)number};
}
