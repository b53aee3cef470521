// SPDX-License-Identifier: GPL-2.0-only
/* A treap with path copying. Each function takes over the references that it is given. */
#include "symbols/mapping.h"

#include <stdlib.h>

#include "base/table.h"

struct mapping_tree {
	struct mapping_tree *left;
	struct mapping_tree *right;
	struct mapping mapping;
	uint32_t priority; /* a seeded hash, so that no input can unbalance the tree */
	uint32_t references;
};

struct mapping_tree *mapping_tree_share(struct mapping_tree *tree)
{
	if (tree)
		tree->references++;
	return tree;
}

void mapping_tree_release(struct mapping_pool *pool, struct mapping_tree *tree)
{
	if (!tree || --tree->references > 0)
		return;
	mapping_tree_release(pool, tree->left);
	mapping_tree_release(pool, tree->right);
	free(tree);
	pool->count--;
}

static struct mapping_tree *new_node(struct mapping_pool *pool, const struct mapping *mapping)
{
	struct mapping_tree *node = pool->count < MAPPING_LIMIT ? malloc(sizeof(*node)) : NULL;

	if (!node) {
		pool->failed = true;
		return NULL;
	}
	*node = (struct mapping_tree){
		.mapping = *mapping,
		.priority = (uint32_t)table_hash(&mapping->start, sizeof(mapping->start)),
		.references = 1,
	};
	pool->count++;
	return node;
}

/* The same tree, with a root that may be changed. */
static struct mapping_tree *own(struct mapping_pool *pool, struct mapping_tree *tree)
{
	if (!tree || tree->references == 1)
		return tree;

	struct mapping_tree *copy = new_node(pool, &tree->mapping);
	if (copy) {
		copy->left = mapping_tree_share(tree->left);
		copy->right = mapping_tree_share(tree->right);
	}
	tree->references--;
	return copy;
}

/* Parts the mappings that start below `address` from the rest. */
static void split(struct mapping_pool *pool, struct mapping_tree *tree, uint64_t address,
                  struct mapping_tree **below, struct mapping_tree **rest)
{
	while ((tree = own(pool, tree))) {
		if (tree->mapping.start < address) {
			*below = tree;
			below = &tree->right;
			tree = tree->right;
		} else {
			*rest = tree;
			rest = &tree->left;
			tree = tree->left;
		}
	}
	*below = *rest = NULL;
}

/* All of `low` lies below all of `high`. */
static struct mapping_tree *join(struct mapping_pool *pool, struct mapping_tree *low,
                                 struct mapping_tree *high)
{
	if (!low || !high)
		return low ? low : high;
	if (low->priority > high->priority) {
		low = own(pool, low);
		if (low)
			low->right = join(pool, low->right, high);
		return low ? low : high;
	}
	high = own(pool, high);
	if (high)
		high->left = join(pool, low, high->left);
	return high ? high : low;
}

/* Appends the part of `mapping` that lies in [start, end), if there is any. */
static struct mapping_tree *append_part(struct mapping_pool *pool, struct mapping_tree *tree,
                                        struct mapping mapping, uint64_t start, uint64_t end)
{
	if (start >= end)
		return tree;
	mapping.offset += start - mapping.start;
	mapping.start = start;
	mapping.end = end;
	return join(pool, tree, new_node(pool, &mapping));
}

/* The mapping that holds `address`, or an empty one there. */
static struct mapping copy_at(struct mapping_tree *tree, uint64_t address)
{
	const struct mapping *found = mapping_tree_find(tree, address);

	return found ? *found : (struct mapping){.start = address, .end = address};
}

bool mapping_tree_replace(struct mapping_pool *pool, struct mapping_tree **tree, uint64_t start,
                          uint64_t end, const struct mapping *mapping)
{
	const struct mapping first = copy_at(*tree, start);
	const struct mapping last = copy_at(*tree, end - 1);
	struct mapping_tree *low;
	struct mapping_tree *middle;
	struct mapping_tree *high;

	split(pool, *tree, first.start, &low, &high);
	split(pool, high, end, &middle, &high);

	const bool was_occupied = middle != NULL;
	mapping_tree_release(pool, middle);
	low = append_part(pool, low, first, first.start, start);
	if (mapping)
		low = append_part(pool, low, *mapping, start, end);
	low = append_part(pool, low, last, end, last.end);
	*tree = join(pool, low, high);
	return was_occupied;
}

struct mapping *mapping_tree_find(struct mapping_tree *tree, uint64_t address)
{
	while (tree && (address < tree->mapping.start || address >= tree->mapping.end))
		tree = address < tree->mapping.start ? tree->left : tree->right;
	return tree ? &tree->mapping : NULL;
}
