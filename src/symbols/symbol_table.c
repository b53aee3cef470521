// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symbol_table.h"

#include <string.h>

#include "base/macros.h"

/* How many symbols may lie within a function without hiding the rest of it. */
enum {
	MAX_NESTED = 16
};

bool symbol_table_add(struct symbol_table *table, struct symbol_entry entry)
{
	entry.order = table->entries.count;
	entry.symbol.size = MIN(entry.symbol.size, UINT64_MAX - entry.symbol.start);
	return array_push(&table->entries, entry);
}

bool symbol_table_keep(struct symbol_table *table, void *block)
{
	if (array_push(&table->storage, block))
		return true;
	free(block);
	return false;
}

/* Negative if `a` is the better name for an address: the one that perf would show. */
static int compare_aliases(const struct symbol_entry *a, const struct symbol_entry *b)
{
	const char *a_name = a->symbol.linkage_name;
	const char *b_name = b->symbol.linkage_name;

	if (a->is_label != b->is_label)
		return a->is_label ? 1 : -1;
	if (a->binding != b->binding)
		return COMPARE(b->binding, a->binding);
	if (a->binding == SYMBOL_GENERATED)
		return COMPARE(b->order, a->order);

	const size_t underscores[] = {strspn(a_name, "_"), strspn(b_name, "_")};
	if (underscores[0] != underscores[1])
		return COMPARE(underscores[0], underscores[1]);

	const size_t lengths[] = {strlen(a_name), strlen(b_name)};
	if (lengths[0] != lengths[1])
		return COMPARE(lengths[1], lengths[0]);
	return COMPARE(a->order, b->order);
}

static int compare_entries(const void *left, const void *right)
{
	const struct symbol_entry *a = left;
	const struct symbol_entry *b = right;

	if (a->symbol.start != b->symbol.start)
		return COMPARE(a->symbol.start, b->symbol.start);
	return compare_aliases(a, b);
}

void symbol_table_settle(struct symbol_table *table)
{
	struct symbol_entry *last = NULL;
	uint64_t functions_end = 0;
	size_t kept = 0;

	array_sort(&table->entries, compare_entries);
	array_for_each(entry, &table->entries) {
		const uint64_t start = entry->symbol.start;

		if ((last && last->symbol.start == start) ||
		    (entry->is_label && start < functions_end))
			continue;
		if (last && last->is_label)
			last->symbol.size = MIN(last->symbol.size, start - last->symbol.start);
		if (!entry->is_label)
			functions_end = MAX(functions_end, start + entry->symbol.size);
		last = &table->entries.items[kept++];
		*last = *entry;
	}
	table->entries.count = kept;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t after = 0;

	for (size_t end = table->entries.count; after < end;) {
		const size_t middle = after + (end - after) / 2;

		if (table->entries.items[middle].symbol.start <= address)
			after = middle + 1;
		else
			end = middle;
	}
	for (size_t back = 1; back <= after && back <= MAX_NESTED; back++) {
		const struct symbol *symbol = &table->entries.items[after - back].symbol;

		if (address - symbol->start < symbol->size)
			return symbol;
	}
	return NULL;
}

void symbol_table_free(struct symbol_table *table)
{
	array_for_each(entry, &table->entries)
		if (entry->symbol.demangled != entry->symbol.linkage_name)
			free(entry->symbol.demangled);
	array_for_each(block, &table->storage)
		free(*block);
	array_free(&table->entries);
	array_free(&table->storage);
}
