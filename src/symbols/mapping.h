/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Mappings that do not overlap, in a tree whose versions share their nodes. So a fork copies
 * nothing, and a change takes logarithmic time and memory. NULL is the empty tree.
 */
#ifndef BRREC_SYMBOLS_MAPPING_H
#define BRREC_SYMBOLS_MAPPING_H

#include "symbols/object.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;       /* of `start`, in the object */
	const char *path;      /* from object_set_intern() */
	struct object *object; /* NULL until an address falls here */
	uint32_t pid;          /* who made it */
	bool kernel;
	struct build_id build_id;
};

struct mapping_tree;

/* Counts the nodes of related trees. It starts zeroed. */
struct mapping_pool {
	size_t count;
	bool failed; /* memory ran out, or the limit was reached, and mappings were lost */
};

#define MAPPING_LIMIT ((size_t)1 << 22)

/* Another reference to `tree`. Each is released once. */
struct mapping_tree *mapping_tree_share(struct mapping_tree *tree);
void mapping_tree_release(struct mapping_pool *pool, struct mapping_tree *tree);

/*
 * Empties [start, end), trimming what lies partly there, and puts `mapping` there unless it is
 * NULL. Other references to the tree see no change. Returns whether anything was there.
 */
bool mapping_tree_replace(struct mapping_pool *pool, struct mapping_tree **tree, uint64_t start,
                          uint64_t end, const struct mapping *mapping);

/* The mapping that holds `address`, or NULL. Only its `object` may be changed. */
struct mapping *mapping_tree_find(struct mapping_tree *tree, uint64_t address);

#endif
