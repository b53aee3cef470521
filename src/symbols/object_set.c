// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/macros.h"
#include "base/table.h"
#include "base/text.h"
#include "symbols/object_private.h"

#define MAX_NAME_BYTES (256 * MIB)

/* Texts with one hash take the keys that follow it. */
struct name {
	uint64_t key;
	char *text;
};

/* With a name, one way in which an object was recorded. Without, every object of a build-id. */
struct object_key {
	const char *name;
	const char *anchor;
	uint8_t build_id[BUILD_ID_MAX_SIZE];
	uint8_t kind;
	uint8_t arch;
	uint16_t is_deleted;
};

struct object_entry {
	struct object_key key;
	struct object *object;
};

struct object_set {
	char *symfs;
	bool names_as_perf;
	struct table names;
	size_t name_bytes;
	struct table by_key;
	ARRAY(struct object *) objects;
	ARRAY(struct object *) named_by_user;
};

const char *object_set_intern(struct object_set *set, const char *text, size_t length,
                              struct error *err)
{
	uint64_t key = table_hash(text, length);
	struct name *name;

	for (; (name = table_find(&set->names, &key)); key++)
		if (strncmp(name->text, text, length) == 0 && name->text[length] == '\0')
			return name->text;
	if (length + sizeof(*name) > MAX_NAME_BYTES - set->name_bytes) {
		(void)error_set(err, "the paths of mappings take more than the limit of %zu MiB",
		                MAX_NAME_BYTES / MIB);
		return NULL;
	}

	char *copy = strndup(text, length);
	name = copy ? table_add(&set->names, &key, NULL) : NULL;
	if (!name) {
		free(copy);
		(void)error_no_memory(err);
		return NULL;
	}
	set->name_bytes += length + sizeof(*name);
	return name->text = copy;
}

static struct object_key build_key(const struct build_id *id, const char *anchor)
{
	struct object_key key = {.anchor = anchor};

	memcpy(key.build_id, id->bytes, sizeof(key.build_id));
	return key;
}

static struct object_key recorded_key(const struct object_description *description)
{
	struct object_key key = build_key(&description->build_id, description->anchor);

	key.name = description->name;
	key.kind = (uint8_t)description->kind;
	key.arch = (uint8_t)description->arch;
	key.is_deleted = description->is_deleted;
	return key;
}

static struct object *find(const struct object_set *set, struct object_key key)
{
	const struct object_entry *entry = table_find(&set->by_key, &key);

	return entry ? entry->object : NULL;
}

static bool remember(struct object_set *set, struct object_key key, struct object *object)
{
	struct object_entry *entry = table_add(&set->by_key, &key, NULL);

	if (entry)
		entry->object = object;
	return entry != NULL;
}

/* Takes over `object`, which may be NULL, and returns it; or NULL when memory runs out. */
static struct object *adopt(struct object_set *set, struct object *object)
{
	if (!object || !array_push(&set->objects, object)) {
		object_free(object);
		return NULL;
	}
	object->index = (uint32_t)set->objects.count - 1;
	/* The kernel's and the vdso's plain aliases would pass for libc's functions. */
	object->symbols.names_as_perf = set->names_as_perf || object_kind(object) != OBJECT_FILE;
	if (object->build_id.size > 0 &&
	    !remember(set, build_key(&object->build_id, object->recorded.anchor), object))
		return NULL;
	return object;
}

static bool is_copy(const struct elf_file *a, const struct elf_file *b)
{
	return a->size == b->size && memcmp(a->image, b->image, a->size) == 0;
}

/* Without a recorded build-id, a file that the user named goes by its contents or its name. */
static struct object *find_named_by_user(const struct object_set *set, const struct object *fresh)
{
	if (object_kind(fresh) != OBJECT_FILE || object_has_recorded_id(fresh))
		return NULL;
	array_for_each(named, &set->named_by_user) {
		const char *path = object_path(*named);

		if (fresh->file
		            ? is_copy((*named)->file, fresh->file)
		            : strcmp(text_base_name(path), text_base_name(object_name(fresh))) == 0)
			return *named;
	}
	return NULL;
}

/*
 * Looks for the file of a description that is new, unless its build-id has been found already. An
 * object never changes its kind of address, so one that was lacking is succeeded, not completed,
 * when another path leads to its file.
 */
static struct object *find_or_add(struct object_set *set,
                                  const struct object_description *description)
{
	struct object *known = find(set, build_key(&description->build_id, description->anchor));

	if (known && object_is_found(known))
		return known;

	struct object *fresh = object_new(description, set->symfs, NULL);
	if (!fresh)
		return NULL;
	known = find_named_by_user(set, fresh);
	if (!known)
		known = find(set, build_key(&fresh->build_id, description->anchor));
	if (!known || (object_is_found(fresh) && !object_is_found(known)))
		return adopt(set, fresh);
	object_free(fresh);
	return known;
}

struct object *object_set_get(struct object_set *set, const struct object_description *description)
{
	const struct object_key key = recorded_key(description);
	struct object *object = find(set, key);

	if (object)
		return object;
	object = find_or_add(set, description);
	if (!object || !remember(set, key, object) ||
	    (description->name != object_name(object) &&
	     !array_push(&object->other_names, description->name)))
		return set->objects.items[0];
	return object;
}

struct object *object_set_add_file(struct object_set *set, const char *path, struct error *err)
{
	struct object_description description = {
		.kind = OBJECT_FILE,
		.name = object_set_intern(set, path, strlen(path), err),
	};
	struct elf_file *file = description.name ? elf_file_open(path, err) : NULL;

	if (!file || !elf_file_check_code(file, err)) {
		elf_file_close(file);
		return NULL;
	}

	struct object *object = adopt(set, object_new(&description, set->symfs, file));
	if (object && array_push(&set->named_by_user, object))
		return object;
	(void)error_no_memory(err);
	return NULL;
}

/* Without links or a final slash, so that it can be told at the start of a real path. */
static char *copy_root(const char *symfs)
{
	char *root = symfs ? realpath(symfs, NULL) : NULL;

	if (root && strcmp(root, "/") == 0)
		root[0] = '\0';
	return root ? root : strdup(symfs ? symfs : "");
}

struct object_set *object_set_new(const char *symfs, struct error *err)
{
	static const struct object_description unknown = {OBJECT_UNKNOWN, .name = "[unknown]"};
	struct object_set *set = calloc(1, sizeof(*set));

	if (set) {
		set->names = TABLE_OF(uint64_t, struct name);
		set->by_key = TABLE_OF(struct object_key, struct object_entry);
		set->symfs = copy_root(symfs);
		if (set->symfs && adopt(set, object_new(&unknown, set->symfs, NULL)))
			return set;
	}
	object_set_free(set);
	(void)error_no_memory(err);
	return NULL;
}

void object_set_free(struct object_set *set)
{
	if (!set)
		return;
	array_for_each(object, &set->objects)
		object_free(*object);
	for (size_t i = 0; i < set->names.count; i++)
		free(((struct name *)table_at(&set->names, i))->text);
	array_free(&set->objects);
	array_free(&set->named_by_user);
	table_free(&set->by_key);
	table_free(&set->names);
	free(set->symfs);
	free(set);
}

void object_set_name_as_perf(struct object_set *set)
{
	set->names_as_perf = true;
}

size_t object_set_count(const struct object_set *set)
{
	return set->objects.count;
}

struct object *object_set_at(const struct object_set *set, size_t index)
{
	return set->objects.items[index];
}
