/* SPDX-License-Identifier: GPL-2.0-only */
/* What objects, their set and address spaces know of each other. */
#ifndef BRREC_SYMBOLS_OBJECT_PRIVATE_H
#define BRREC_SYMBOLS_OBJECT_PRIVATE_H

#include "symbols/line_table.h"
#include "symbols/object_set.h"
#include "symbols/symbol_table.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* What a recording says of an object. The strings are interned. */
struct object_description {
	enum object_kind kind;
	const char *name;
	struct build_id build_id;
	enum arch arch;
	bool is_deleted;    /* whatever has its path now is another file */
	uint64_t offset;    /* of one mapping of it */
	uint64_t length;    /* of that mapping */
	const char *anchor; /* the kernel: a symbol, from which its offsets count; or NULL */
	uint64_t anchor_address;
};

struct object {
	uint32_t index;
	struct object_description recorded; /* at first sight */
	ARRAY(const char *) other_names;
	const char *symfs;
	struct build_id build_id;
	uint64_t base; /* added to an offset, where segments do not apply */
	char *problem;
	struct elf_file *file; /* without code if nothing but a debug file was found */

	bool sought_debug_file;
	struct elf_file *debug_file;
	bool sought_symbols;
	struct symbol_table symbols;
	bool sought_lines;
	struct elf_file *supplement;
	struct line_table *lines;
};

/*
 * Takes over `file`; if that is NULL, it looks for one. `symfs` is borrowed, and "" for none. NULL
 * when memory runs out.
 */
struct object *object_new(const struct object_description *description, const char *symfs,
                          struct elf_file *file);
/* Takes NULL. */
void object_free(struct object *object);
/* The address of a `struct location`, from an offset in the object. */
uint64_t object_address_of(const struct object *object, uint64_t offset);

/* A copy of `text` that lives as long as the set. Equal texts give the same pointer. */
const char *object_set_intern(struct object_set *set, const char *text, size_t length,
                              struct error *err);
/* The object so described, added if it is new. "[unknown]" when memory runs out. */
struct object *object_set_get(struct object_set *set, const struct object_description *description);

#endif
