// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/text.h"
#include "symbols/object_private.h"
#include "symbols/search.h"

/* ---- Finding the file */

static struct elf_file *open_own_vdso(const struct build_id *wanted)
{
	const struct build_id own = build_id_of_vdso();
	struct error ignored;
	size_t size;
	const void *image = vdso_image(&size);

	if (wanted->size == 0 || !build_id_equal(&own, wanted))
		return NULL;
	return elf_file_from_image("[vdso]", image, size, &ignored);
}

/* Failing the file itself, its debug file still gives addresses, symbols and lines. */
static struct elf_file *open_debug_file_alone(struct search *search,
                                              const struct object_description *recorded)
{
	struct elf_file *file = search_debug_file(search, NULL);

	if (file && (recorded->kind == OBJECT_KERNEL || file->is_relocatable ||
	             elf_file_adopt_mapping(file, recorded->offset, recorded->length)))
		return file;
	elf_file_close(file);
	return NULL;
}

static struct elf_file *find_file(struct search *search, const struct object_description *recorded)
{
	struct elf_file *file = NULL;

	if (recorded->kind == OBJECT_UNKNOWN || recorded->kind == OBJECT_JIT)
		return NULL;
	if (recorded->kind == OBJECT_VDSO)
		file = open_own_vdso(&recorded->build_id);
	else if (recorded->kind == OBJECT_KERNEL)
		file = search_vmlinux(search);
	else if (recorded->name[0] != '[' && (!recorded->is_deleted || recorded->build_id.size > 0))
		file = search_by_path(search, recorded->name);
	if (!file)
		file = search_by_build_id(search);
	return file ? file : open_debug_file_alone(search, recorded);
}

static const char *usual_problem(const struct object *object)
{
	const bool has_id = object_has_recorded_id(object);

	if (object->file)
		return "only its debug file was found";
	switch (object->recorded.kind) {
	case OBJECT_UNKNOWN:
		return "no mapping was recorded";
	case OBJECT_JIT:
		return "generated code is not recorded";
	case OBJECT_KERNEL:
		return has_id ? "no vmlinux with its build-id was found"
		              : "no build-id was recorded";
	case OBJECT_VDSO:
		return has_id ? "it is another kernel's" : "no build-id was recorded";
	default:
		return object->recorded.is_deleted ? "it was deleted while it ran" : "no such file";
	}
}

/* The kernel is moved at boot. Its anchor tells by how much. */
static void place_kernel(struct object *object)
{
	const struct object_description *recorded = &object->recorded;

	object->base = recorded->anchor_address;
	if (object->file && recorded->anchor &&
	    !elf_file_symbol_value(object->file, recorded->anchor, &object->base)) {
		elf_file_close(object->file);
		object->file = NULL;
	}
}

struct object *object_new(const struct object_description *description, const char *symfs,
                          struct elf_file *file)
{
	struct search search = {symfs, description->build_id, description->arch, {0}};
	struct object *object = calloc(1, sizeof(*object));

	if (!object) {
		elf_file_close(file);
		return NULL;
	}
	object->recorded = *description;
	object->symfs = symfs;
	object->file = file ? file : find_file(&search, description);
	if (description->kind == OBJECT_KERNEL)
		place_kernel(object);
	object->build_id = object->file ? object->file->build_id : description->build_id;
	if (object_problem(object) && search.refusal.cause[0] != '\0')
		object->problem = strdup(search.refusal.cause);
	return object;
}

void object_free(struct object *object)
{
	if (!object)
		return;
	line_table_free(object->lines);
	symbol_table_free(&object->symbols);
	elf_file_close(object->supplement);
	elf_file_close(object->debug_file);
	elf_file_close(object->file);
	array_free(&object->other_names);
	free(object->problem);
	free(object);
}

/* ---- What it is */

uint32_t object_index(const struct object *object)
{
	return object->index;
}

enum object_kind object_kind(const struct object *object)
{
	return object->recorded.kind;
}

const char *object_name(const struct object *object)
{
	return object->recorded.name;
}

static bool is_path_or_last_part(const char *path, const char *name)
{
	return strcmp(path, name) == 0 || strcmp(text_base_name(path), name) == 0;
}

bool object_has_name(const struct object *object, const char *name)
{
	array_for_each(other, &object->other_names)
		if (is_path_or_last_part(*other, name))
			return true;
	return is_path_or_last_part(object->recorded.name, name);
}

const struct build_id *object_build_id(const struct object *object)
{
	return &object->build_id;
}

bool object_has_recorded_id(const struct object *object)
{
	return object->recorded.build_id.size > 0;
}

bool object_is_found(const struct object *object)
{
	return object->file != NULL;
}

const char *object_path(const struct object *object)
{
	return object->file ? object->file->path : NULL;
}

const char *object_problem(const struct object *object)
{
	if (object->file && object->file->has_code)
		return NULL;
	return object->problem ? object->problem : usual_problem(object);
}

/* ---- Addresses and code */

uint64_t object_address_of(const struct object *object, uint64_t offset)
{
	if (!object->file || object->file->is_relocatable || object_kind(object) == OBJECT_KERNEL)
		return object->base + offset;
	return elf_file_address_of(object->file, offset);
}

struct object_code object_code(const struct object *object, uint64_t address)
{
	struct object_code code = {0};

	if (object->file) {
		code.bytes = elf_file_bytes_at(object->file, address, &code.size);
		code.arch = object->file->arch;
		code.big_endian = object->file->big_endian;
	}
	return code;
}

uint64_t object_first_address(const struct object *object)
{
	/* ELF keeps loadable segments in order of address. */
	return object->file && object->file->segments.count > 0
	               ? object->file->segments.items[0].address
	               : 0;
}

bool object_is_plt(const struct object *object, uint64_t address)
{
	if (object->file)
		array_for_each(plt, &object->file->plts)
			if (address - plt->header.sh_addr < plt->header.sh_size)
				return true;
	return false;
}

bool object_has_section(const struct object *object, const char *name)
{
	struct elf_section section;

	return object->file && elf_file_find_section(object->file, name, &section);
}

/* ---- Symbols and lines */

static const struct elf_file *debug_file_of(struct object *object)
{
	if (!object->sought_debug_file && object->file && object->file->has_code) {
		struct search search = {object->symfs, object->build_id, object->file->arch, {0}};

		object->debug_file = search_debug_file(&search, object->file);
	}
	object->sought_debug_file = true;
	return object->debug_file;
}

static bool read_elf_symbols(struct object *object)
{
	struct symbol_table *table = &object->symbols;
	const struct elf_file *debug_file = debug_file_of(object);

	if ((debug_file && !symbol_table_read_elf(table, debug_file)) ||
	    !symbol_table_read_elf(table, object->file))
		return false;
	symbol_table_settle(table);
	return symbol_table_read_plts(table, object->file);
}

static bool read_kernel_symbols(struct object *object)
{
	const struct kallsyms_part part = {NULL, object->recorded.anchor, object->base};
	const struct build_id running = build_id_of_kernel();
	char path[PATH_MAX];

	if (object->build_id.size == 0 || !part.anchor)
		return true;
	if (build_id_equal(&running, &object->build_id) &&
	    !symbol_table_read_kallsyms(&object->symbols, "/proc/kallsyms", &part))
		return false;
	return object->symbols.entries.count > 0 ||
	       !search_cache_path(&object->build_id, "kallsyms", path) ||
	       symbol_table_read_kallsyms(&object->symbols, path, &part);
}

/* The kernel's name for a module that was recorded as "[NAME]" or as ".../NAME.ko.xz". */
static void module_name(const char *path, char name[NAME_MAX])
{
	const char *start = path[0] == '[' ? path + 1 : text_base_name(path);

	snprintf(name, NAME_MAX, "%.*s", (int)MIN(strcspn(start, ".]"), NAME_MAX), start);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
}

static bool read_module_symbols(struct object *object)
{
	char name[NAME_MAX];
	char path[PATH_MAX];
	char start[32];

	module_name(object_name(object), name);
	snprintf(path, sizeof(path), "/sys/module/%s/sections/.text", name);

	const struct build_id running = build_id_of_module(name);
	if (running.size == 0 || !build_id_equal(&running, &object->build_id) ||
	    !file_read_line(path, start, sizeof(start)))
		return true;

	const struct kallsyms_part part = {name, NULL, -strtoull(start, NULL, 16)};
	return symbol_table_read_kallsyms(&object->symbols, "/proc/kallsyms", &part);
}

static bool read_generated_symbols(struct object *object)
{
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s%s", object->symfs, object_name(object)) >=
	               PATH_MAX ||
	       symbol_table_read_perf_map(&object->symbols, path);
}

static bool read_symbols(struct object *object)
{
	if (object->file)
		return read_elf_symbols(object);
	switch (object_kind(object)) {
	case OBJECT_KERNEL:
		return read_kernel_symbols(object);
	case OBJECT_MODULE:
		return read_module_symbols(object);
	case OBJECT_JIT:
		return read_generated_symbols(object);
	default:
		return true;
	}
}

const struct symbol *object_symbol(struct object *object, uint64_t address)
{
	if (!object->sought_symbols) {
		object->sought_symbols = true;
		/* With some missing, a label could claim the code of others. */
		if (!read_symbols(object))
			symbol_table_free(&object->symbols);
		symbol_table_settle(&object->symbols);
	}
	return symbol_table_find(&object->symbols, address);
}

static void read_lines(struct object *object)
{
	const struct elf_file *file =
		elf_file_has_lines(object->file) ? object->file : debug_file_of(object);

	if (file && elf_file_has_lines(file)) {
		object->supplement = search_supplement(object->symfs, file);
		object->lines = line_table_new(file, object->supplement);
	}
}

struct source_line object_line(struct object *object, uint64_t address)
{
	if (!object->sought_lines && object->file)
		read_lines(object);
	object->sought_lines = true;
	return object->lines ? line_table_find(object->lines, address) : (struct source_line){0};
}
