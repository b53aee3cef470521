/* SPDX-License-Identifier: GPL-2.0-only */
#include "record/lookahead/executor/blocks.h"

#include <string.h>

#include "base/macros.h"

#define CODE_SIZE (8 * MIB)
#define SOURCES_SIZE (2 * MIB)
#define MAX_SLOTS_USED (BLOCK_SLOTS / 8 * 5)
#define OFFSET_MASK ((UINT64_C(1) << BLOCK_OFFSET_BITS) - 1)
/* Room for so many of the largest blocks is more than a usual run needs. */
#define SPARE_BLOCKS 32

/* Lies before a block's code: the offset of its source, and in the low byte the source's size. */
typedef uint32_t block_header;

_Static_assert(CODE_SIZE <= OFFSET_MASK, "a slot can hold any offset");

bool blocks_init(struct blocks *blocks, struct error *err)
{
	if (!form_cache_init(&blocks->forms, err) ||
	    !region_map(&blocks->slots, BLOCK_SLOTS * sizeof(struct block_slot), err) ||
	    !region_map(&blocks->sources, SOURCES_SIZE, err) ||
	    !region_map_code(&blocks->code, CODE_SIZE, err))
		return false;
	memcpy(blocks->code.bytes, executor_runtime, executor_runtime_size);
	/* On a new page, so that writing blocks does not look like changing the runtime. */
	blocks->code_used = ROUND_UP(executor_runtime_size, PAGE_BYTES);
	return true;
}

void blocks_free(struct blocks *blocks)
{
	form_cache_free(&blocks->forms);
	region_unmap(&blocks->slots);
	region_unmap(&blocks->sources);
	region_unmap(&blocks->code);
}

static void make_room(struct blocks *blocks, size_t count)
{
	if (blocks->slots_used + 16 * count <= MAX_SLOTS_USED &&
	    blocks->code_used + count * (sizeof(block_header) + BLOCK_MAX_CODE) <= CODE_SIZE &&
	    blocks->sources_used + count * BLOCK_MAX_SOURCE <= SOURCES_SIZE)
		return;
	memset(blocks->slots.bytes, 0, blocks->slots.size);
	blocks->slots_used = 0;
	blocks->code_used = ROUND_UP(executor_runtime_size, PAGE_BYTES);
	blocks->sources_used = 0;
}

void blocks_prepare(struct blocks *blocks)
{
	make_room(blocks, SPARE_BLOCKS);
	form_cache_prepare(&blocks->forms);
	region_warm(&blocks->slots, blocks->slots.size);
	region_warm(&blocks->code, blocks->code_used + SPARE_BLOCKS * BLOCK_MAX_CODE);
	region_warm(&blocks->sources, blocks->sources_used + SPARE_BLOCKS * BLOCK_MAX_CODE);
}

/*
 * The block's slot, or the empty one that it would take. The runtime searches in the same way.
 * Blocks of one page get neighbouring slots, which saves cache misses.
 */
static struct block_slot *find_slot(const struct blocks *blocks, uint64_t address)
{
	struct block_slot *slots = (struct block_slot *)(void *)blocks->slots.bytes;
	uint32_t index = ((uint32_t)(address >> PAGE_BITS) * BLOCK_HASH_FACTOR >> 15) +
	                 ((uint32_t)address >> 2);

	for (;; index++) {
		struct block_slot *slot = &slots[index % BLOCK_SLOTS];

		if (slot->address == address || slot->stamp_and_offset == 0)
			return slot;
	}
}

static const uint8_t *source_of(const struct blocks *blocks, size_t offset, size_t *size)
{
	block_header header;

	memcpy(&header, blocks->code.bytes + offset - sizeof(header), sizeof(header));
	*size = header & 0xff;
	return blocks->sources.bytes + (header >> 8);
}

static bool is_current(const struct blocks *blocks, size_t offset, const struct code_window *window)
{
	size_t size;
	const uint8_t *source = source_of(blocks, offset, &size);

	return size <= window->size && memcmp(source, window->bytes, size) == 0;
}

/* Returns the offset of the new code, or 0. */
static size_t add_block(struct blocks *blocks, const struct code_window *window)
{
	struct translation *translation = &blocks->scratch;
	const size_t offset = blocks->code_used + sizeof(block_header);

	if (!translate_block(translation, &blocks->forms, window->bytes, window->size, offset))
		return 0;

	const block_header header =
		(block_header)(blocks->sources_used << 8 | translation->source_size);

	memcpy(blocks->code.bytes + blocks->code_used, &header, sizeof(header));
	memcpy(blocks->code.bytes + offset, translation->code, translation->code_size);
	memcpy(blocks->sources.bytes + blocks->sources_used, window->bytes,
	       translation->source_size);
	blocks->code_used = offset + translation->code_size;
	blocks->sources_used += translation->source_size;
	blocks->translations++;
	return offset;
}

const uint8_t *blocks_get(struct blocks *blocks, uint64_t address, const struct code_window *window,
                          uint64_t stamp)
{
	make_room(blocks, 1);

	struct block_slot *slot = find_slot(blocks, address);
	size_t offset = slot->stamp_and_offset & OFFSET_MASK;

	if (offset == 0 || !is_current(blocks, offset, window))
		offset = add_block(blocks, window);
	if (offset == 0)
		return NULL;
	blocks->slots_used += slot->stamp_and_offset == 0;
	*slot = (struct block_slot){address, stamp << BLOCK_OFFSET_BITS | offset};
	return blocks->code.executable + offset;
}

size_t blocks_source_size(const struct blocks *blocks, const uint8_t *code)
{
	size_t size;

	(void)source_of(blocks, (size_t)(code - blocks->code.executable), &size);
	return size;
}

/* Translating again is cheaper than keeping every block's offsets for the few that are asked. */
size_t blocks_source_offset(struct blocks *blocks, const uint8_t *code, const uint8_t *site)
{
	struct translation *translation = &blocks->scratch;
	size_t size;
	const uint8_t *source = source_of(blocks, (size_t)(code - blocks->code.executable), &size);

	if (!translate_block(translation, &blocks->forms, source, size, 0))
		return 0;

	size_t index = translation->count - 1;

	while (site && index > 0 && code + translation->code_offsets[index] > site)
		index--;
	return translation->source_offsets[index];
}
