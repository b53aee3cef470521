/* SPDX-License-Identifier: GPL-2.0-only */
/* Source lines from DWARF. Only libdw's own layer is used, which never asks a debuginfod server. */
#ifndef BRREC_SYMBOLS_LINE_TABLE_H
#define BRREC_SYMBOLS_LINE_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/object.h"

struct line_table;

bool elf_file_has_lines(const struct elf_file *file);

/*
 * `supplement` is the file that .gnu_debugaltlink names, or NULL. Both must outlive the table. NULL
 * if there are no lines to be read.
 */
struct line_table *line_table_new(const struct elf_file *file, const struct elf_file *supplement);
/* Takes NULL. */
void line_table_free(struct line_table *table);

struct source_line line_table_find(struct line_table *table, uint64_t address);

#endif
