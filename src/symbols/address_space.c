// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/address_space.h"

#include <stdatomic.h>

#include "symbols/catalog.h"
#include "symbols/object_private.h"

enum {
	EXITS_BEFORE_DROPPING = 4096,
	MAX_PROCESSES = 1 << 22, /* as many as Linux has ids */
};

struct address_space {
	uint32_t pid; /* the key */
	bool has_exited;
	/* Under this identity an unmapped address may have been resolved, here or by a relative. */
	bool gaps_are_known;
	uint64_t identity;
	uint64_t kernel_version; /* that the identity stands for */
	uint64_t exits_at_last_use;
	struct mapping_tree *mappings;
	struct address_spaces *owner;
};

struct address_spaces {
	struct catalog catalog;
	struct mapping_pool pool;
	struct mapping_tree *kernel;
	uint64_t kernel_version;
	struct table processes;
	struct address_space stranger; /* stands for every unknown process */
	struct address_space *recent;  /* NULL after any change */
	uint32_t recent_pid;
	uint64_t exits;
};

static void renew_identity(struct address_space *space)
{
	static atomic_uint_fast64_t last_identity;

	space->identity = ++last_identity;
	space->kernel_version = space->owner->kernel_version;
	space->gaps_are_known = false;
}

struct address_spaces *address_spaces_new(struct object_set *objects, struct error *err)
{
	struct address_spaces *spaces = calloc(1, sizeof(*spaces));

	if (!spaces) {
		(void)error_no_memory(err);
		return NULL;
	}
	catalog_init(&spaces->catalog, objects);
	spaces->processes = TABLE_OF(uint32_t, struct address_space);
	spaces->stranger.owner = spaces;
	renew_identity(&spaces->stranger);
	return spaces;
}

void address_spaces_free(struct address_spaces *spaces)
{
	if (!spaces)
		return;
	for (size_t i = 0; i < spaces->processes.count; i++) {
		const struct address_space *space = table_at(&spaces->processes, i);

		mapping_tree_release(&spaces->pool, space->mappings);
	}
	mapping_tree_release(&spaces->pool, spaces->kernel);
	table_free(&spaces->processes);
	catalog_free(&spaces->catalog);
	free(spaces);
}

void address_spaces_set_arch(struct address_spaces *spaces, enum arch arch)
{
	spaces->catalog.arch = arch;
}

bool address_spaces_set_build_id(struct address_spaces *spaces, const char *path,
                                 const struct build_id *id, struct error *err)
{
	return catalog_set_build_id(&spaces->catalog, path, id, err);
}

static struct address_space *find_or_add(struct address_spaces *spaces, uint32_t pid,
                                         struct error *err)
{
	bool added;
	struct address_space *space = table_add(&spaces->processes, &pid, &added);

	spaces->recent = NULL;
	if (!space) {
		(void)error_no_memory(err);
		return NULL;
	}
	if (added) {
		space->owner = spaces;
		renew_identity(space);
	}
	space->exits_at_last_use = spaces->exits;
	if (spaces->processes.count <= MAX_PROCESSES)
		return space;
	(void)error_set(err, "more processes are alive at once than the limit of %d",
	                MAX_PROCESSES);
	return NULL;
}

/* Where a process can map something. Stacks are full of hidden and kernel addresses. */
static bool is_user_address(uint64_t address)
{
	return address != 0 && address <= INT64_MAX;
}

static bool check_pool(const struct mapping_pool *pool, struct error *err)
{
	if (pool->failed)
		return error_set(
			err, "no room for more mappings: the limit is %zu at once, memory allowing",
			MAPPING_LIMIT);
	return true;
}

bool address_spaces_map(struct address_spaces *spaces, const struct mapping_event *event,
                        struct error *err)
{
	struct mapping mapping;

	if (!catalog_read_event(&spaces->catalog, event, &mapping, err))
		return false;
	if (mapping.start == mapping.end || (event->kernel && event->data))
		return true;
	if (event->kernel) {
		(void)mapping_tree_replace(&spaces->pool, &spaces->kernel, mapping.start,
		                           mapping.end, &mapping);
		spaces->kernel_version++;
		spaces->recent = NULL;
		return check_pool(&spaces->pool, err);
	}

	struct address_space *space = find_or_add(spaces, event->pid, err);
	if (!space)
		return false;

	const bool replaced = mapping_tree_replace(&spaces->pool, &space->mappings, mapping.start,
	                                           mapping.end, event->data ? NULL : &mapping);
	const bool fills_known_gap = space->gaps_are_known || !is_user_address(mapping.start) ||
	                             !is_user_address(mapping.end - 1);
	if (replaced || (fills_known_gap && !event->data))
		renew_identity(space);
	return check_pool(&spaces->pool, err);
}

bool address_spaces_fork(struct address_spaces *spaces, uint32_t parent_pid, uint32_t pid,
                         struct error *err)
{
	if (pid == parent_pid)
		return true;

	struct address_space *child = find_or_add(spaces, pid, err);
	if (!child)
		return false;

	struct address_space *parent = address_spaces_get(spaces, parent_pid);
	mapping_tree_release(&spaces->pool, child->mappings);
	parent->gaps_are_known = true;
	*child = *parent;
	child->pid = pid;
	child->has_exited = false;
	child->mappings = mapping_tree_share(parent->mappings);
	return true;
}

void address_spaces_exec(struct address_spaces *spaces, uint32_t pid)
{
	struct address_space *space = table_find(&spaces->processes, &pid);

	if (!space)
		return;
	mapping_tree_release(&spaces->pool, space->mappings);
	space->mappings = NULL;
	space->has_exited = false;
	renew_identity(space);
}

static void drop_forgotten(struct address_spaces *spaces)
{
	/* Backwards, since the last entry takes the place of one that is removed. */
	for (size_t i = spaces->processes.count; i-- > 0;) {
		const struct address_space space =
			*(struct address_space *)table_at(&spaces->processes, i);

		if (space.has_exited &&
		    spaces->exits - space.exits_at_last_use >= EXITS_BEFORE_DROPPING) {
			mapping_tree_release(&spaces->pool, space.mappings);
			table_remove(&spaces->processes, &space.pid);
		}
	}
}

void address_spaces_exit(struct address_spaces *spaces, uint32_t pid)
{
	struct address_space *space = table_find(&spaces->processes, &pid);

	if (!space || space->has_exited)
		return;
	spaces->recent = NULL;
	space->has_exited = true;
	space->exits_at_last_use = ++spaces->exits;
	if (spaces->exits % EXITS_BEFORE_DROPPING == 0)
		drop_forgotten(spaces);
}

struct address_space *address_spaces_get(struct address_spaces *spaces, uint32_t pid)
{
	if (spaces->recent && spaces->recent_pid == pid)
		return spaces->recent;

	struct address_space *space = table_find(&spaces->processes, &pid);
	if (!space)
		space = &spaces->stranger;
	if (space->kernel_version != spaces->kernel_version)
		renew_identity(space);
	space->exits_at_last_use = spaces->exits;
	spaces->recent_pid = pid;
	return spaces->recent = space;
}

uint64_t address_space_identity(const struct address_space *space)
{
	return space->identity;
}

struct location address_space_resolve(struct address_space *space, uint64_t address)
{
	struct catalog *catalog = &space->owner->catalog;
	struct mapping *mapping = mapping_tree_find(space->mappings, address);

	if (!mapping) {
		space->gaps_are_known |= is_user_address(address);
		mapping = mapping_tree_find(space->owner->kernel, address);
	}
	if (!mapping || address == 0)
		return (struct location){object_set_at(catalog->objects, 0), address};
	if (!mapping->object)
		mapping->object = catalog_object_of(catalog, mapping);
	return (struct location){
		mapping->object,
		object_address_of(mapping->object, address - mapping->start + mapping->offset),
	};
}
