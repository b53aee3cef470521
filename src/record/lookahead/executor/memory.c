/* SPDX-License-Identifier: GPL-2.0-only */
#include "record/lookahead/executor/memory.h"

#include <string.h>

#include "base/macros.h"

#define MAX_INSTRUCTION 15
#define SPARE_PAGES 128

static uint64_t room_in_page(uint64_t address)
{
	return PAGE_BYTES - address % PAGE_BYTES;
}

static size_t spread(uint64_t number)
{
	return (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> 40);
}

static void clear_tlbs(struct memory *memory, uint64_t number)
{
	memory->machine->read_tlb[number % TLB_ENTRIES].page = TLB_EMPTY;
	memory->machine->write_tlb[number % TLB_ENTRIES].page = TLB_EMPTY;
}

bool memory_init(struct memory *memory, struct machine *machine, struct error *err)
{
	memory->machine = machine;
	for (uint64_t number = 0; number < TLB_ENTRIES; number++)
		clear_tlbs(memory, number);
	/* The first page is for joined operands: translated code gets no pointer outside these. */
	return region_map(&memory->copies, (1 + MEMORY_MAX_PAGES) * PAGE_BYTES, err) &&
	       region_map(&memory->kept_copies, MEMORY_KEPT_PAGES * PAGE_BYTES, err);
}

void memory_free(struct memory *memory)
{
	region_unmap(&memory->copies);
	region_unmap(&memory->kept_copies);
}

static void learn_from_pages(struct memory *memory)
{
	forecast_add_run(&memory->forecast);
	for (size_t i = 0; i < memory->page_count; i++)
		if (memory->pages[i].touched && !memory->pages[i].constant)
			forecast_add_page(&memory->forecast, memory->stamp,
			                  memory->pages[i].number);
}

static void forget_pages(struct memory *memory)
{
	if (memory->page_count > 0 && memory->reach == MEMORY_ANY_PAGE)
		learn_from_pages(memory);
	for (size_t i = 0; i < memory->page_count; i++) {
		const struct page *page = &memory->pages[i];

		memory->buckets[page->bucket] = 0;
		clear_tlbs(memory, page->number);
	}
	memory->page_count = 0;
	memory->touched_count = 0;
	memory->copy_count = 0;
}

void memory_prepare(struct memory *memory)
{
	forget_pages(memory);
	region_warm(&memory->copies, SPARE_PAGES * PAGE_BYTES);
	region_warm(&memory->kept_copies, (memory->kept_total + SPARE_PAGES) * PAGE_BYTES);
}

/* ---- Pages */

/* The page's bucket, or the empty one that it would take. */
static size_t find_bucket(const struct memory *memory, uint64_t number)
{
	size_t bucket = spread(number) % COUNT_OF(memory->buckets);

	while (memory->buckets[bucket] &&
	       memory->pages[memory->buckets[bucket] - 1].number != number)
		bucket = (bucket + 1) % COUNT_OF(memory->buckets);
	return bucket;
}

static struct page *find_page(struct memory *memory, uint64_t number)
{
	const size_t known = memory->buckets[find_bucket(memory, number)];

	return known ? &memory->pages[known - 1] : NULL;
}

static struct page *add_page(struct memory *memory, uint64_t number, uint8_t *copy, bool constant)
{
	const size_t bucket = find_bucket(memory, number);
	struct page *page = &memory->pages[memory->page_count++];

	*page = (struct page){number, copy, (uint16_t)bucket, .constant = constant};
	memory->buckets[bucket] = (uint16_t)memory->page_count;
	return page;
}

static struct iovec piece_of(uint64_t number)
{
	return (struct iovec){.iov_base = (void *)(number << PAGE_BITS), .iov_len = PAGE_BYTES};
}

/* Returns how many were read: those before the first that cannot be. */
static size_t read_pages(struct memory *memory, const struct iovec *pieces, size_t count,
                         uint8_t *copies)
{
	memory->reads++;
	memory->pages_read += (uint32_t)count;
	return process_read_pieces(memory->process, memory->tid, pieces, count, copies) /
	       PAGE_BYTES;
}

/* The pages to read along with this one. Through /proc each would take a call of its own. */
static size_t list_guesses(struct memory *memory, uint64_t number, struct iovec *pieces)
{
	const size_t room = MEMORY_MAX_GUESSES - (memory->page_count - memory->touched_count);
	uint64_t guesses[FORECAST_RUN_PAGES];
	size_t count = 0;

	if (memory->process->needs_memory_fd)
		return 0;

	const size_t found = forecast_companions(&memory->forecast, memory->stamp, number, guesses);
	for (size_t i = 0; i < found && count < room; i++)
		if (!find_page(memory, guesses[i]) &&
		    !process_is_constant(memory->process, guesses[i] << PAGE_BITS))
			pieces[count++] = piece_of(guesses[i]);
	return count;
}

static struct page *add_changing_page(struct memory *memory, uint64_t number)
{
	struct iovec pieces[1 + FORECAST_RUN_PAGES];
	uint8_t *copies = memory->copies.bytes + (1 + memory->copy_count) * PAGE_BYTES;

	if (memory->reach == MEMORY_FAMILIAR_PAGES &&
	    !forecast_remembers(&memory->forecast, memory->stamp, number))
		return NULL;
	pieces[0] = piece_of(number);

	const size_t count =
		read_pages(memory, pieces, 1 + list_guesses(memory, number, &pieces[1]), copies);
	for (size_t i = 0; i < count; i++)
		add_page(memory, (uintptr_t)pieces[i].iov_base >> PAGE_BITS,
		         copies + i * PAGE_BYTES, false);
	memory->copy_count += count;
	return find_page(memory, number);
}

/* The oldest that this run does not use. A run uses at most half of them. */
static uint16_t replaceable_kept_page(struct memory *memory)
{
	uint16_t index;

	do
		index = (uint16_t)(memory->kept_total++ % MEMORY_KEPT_PAGES);
	while (memory->kept[index].last_run == memory->run);
	return index;
}

static struct page *add_constant_page(struct memory *memory, uint64_t number)
{
	const uint64_t stamp = memory->stamp;
	const struct iovec piece = piece_of(number);
	uint16_t *index =
		&memory->kept_buckets[(spread(stamp) + number) % COUNT_OF(memory->kept_buckets)];

	if (memory->kept[*index].number != number || memory->kept[*index].stamp != stamp) {
		if (memory->reach == MEMORY_FAMILIAR_PAGES)
			return NULL;
		*index = replaceable_kept_page(memory);
		memory->kept[*index].stamp = 0;
		if (!read_pages(memory, &piece, 1, memory->kept_copies.bytes + *index * PAGE_BYTES))
			return NULL;
	}
	memory->kept[*index] = (struct kept_page){number, stamp, memory->run};
	return add_page(memory, number, memory->kept_copies.bytes + *index * PAGE_BYTES, true);
}

static struct page *get_page(struct memory *memory, uint64_t address)
{
	const uint64_t number = address >> PAGE_BITS;
	struct page *page = find_page(memory, number);

	if (page && page->touched)
		return page;
	if (memory->touched_count >= memory->page_limit) {
		memory->failure = EXECUTOR_STOP_BUDGET;
		return NULL;
	}
	if (!page)
		page = process_is_constant(memory->process, address)
		               ? add_constant_page(memory, number)
		               : add_changing_page(memory, number);
	if (!page) {
		memory->failure = EXECUTOR_STOP_MEMORY;
		return NULL;
	}
	page->touched = true;
	memory->touched_count++;
	return page;
}

const uint8_t *memory_touched_page(const struct memory *memory, uint64_t address)
{
	const size_t known = memory->buckets[find_bucket(memory, address >> PAGE_BITS)];

	return known && memory->pages[known - 1].touched ? memory->pages[known - 1].copy : NULL;
}

/* ---- Operands */

static struct page *get_operand_page(struct memory *memory, uint64_t address, bool for_writing)
{
	struct page *page = get_page(memory, address);

	if (!page || !for_writing)
		return page;
	if (page->constant) {
		memory->failure = EXECUTOR_STOP_MEMORY;
		return NULL;
	}
	if (page->holds_code)
		memory->machine->run_stamp = stamp_new();
	return page;
}

static void write_back_joined(struct memory *memory)
{
	const uint64_t address = memory->joined_address;
	const size_t size = memory->joined_unwritten;
	const size_t first = room_in_page(address);

	if (size == 0)
		return;
	memcpy((uint8_t *)memory_touched_page(memory, address) + address % PAGE_BYTES,
	       memory->joined, first);
	memcpy((uint8_t *)memory_touched_page(memory, address + first), memory->joined + first,
	       size - first);
	memory->joined_unwritten = 0;
}

static uint8_t *join(struct memory *memory, const struct page *low, const struct page *high,
                     uint64_t address, size_t size)
{
	const size_t first = room_in_page(address);

	/* Equally misaligned, so that instructions that demand alignment still fault. */
	memory->joined = memory->copies.bytes + address % MEMORY_MAX_OPERAND;
	memory->joined_address = address;
	memcpy(memory->joined, low->copy + address % PAGE_BYTES, first);
	memcpy(memory->joined + first, high->copy, size - first);
	return memory->joined;
}

static uint8_t *straddling_operand(struct memory *memory, const struct page *low, uint64_t address,
                                   size_t size, bool for_writing)
{
	const struct page *high = get_operand_page(memory, address + size - 1, for_writing);

	if (!high)
		return NULL;
	if (for_writing) {
		/* The next use of either page must miss, so that the operand is written back. */
		clear_tlbs(memory, low->number);
		clear_tlbs(memory, high->number);
		memory->joined_unwritten = size;
	}
	return join(memory, low, high, address, size);
}

static void enter_in_tlbs(struct memory *memory, const struct page *page)
{
	const struct tlb_entry entry = {page->number,
	                                (uintptr_t)page->copy - (page->number << PAGE_BITS)};

	memory->machine->read_tlb[page->number % TLB_ENTRIES] = entry;
	if (!page->constant && !page->holds_code)
		memory->machine->write_tlb[page->number % TLB_ENTRIES] = entry;
}

uint8_t *memory_operand(struct memory *memory, uint64_t address, size_t size, bool for_writing)
{
	write_back_joined(memory);

	const struct page *page = get_operand_page(memory, address, for_writing);

	if (!page)
		return NULL;
	if (size > room_in_page(address))
		return straddling_operand(memory, page, address, size, for_writing);
	enter_in_tlbs(memory, page);
	return page->copy + address % PAGE_BYTES;
}

/* ---- Code */

static struct page *get_code_page(struct memory *memory, uint64_t address)
{
	struct page *page = get_page(memory, address);

	if (page && !page->constant) {
		page->holds_code = true;
		memory->machine->write_tlb[page->number % TLB_ENTRIES].page = TLB_EMPTY;
	}
	return page;
}

bool memory_code(struct memory *memory, uint64_t address, struct code_window *window)
{
	write_back_joined(memory);

	const size_t room = room_in_page(address);
	const struct page *page = get_code_page(memory, address);

	if (!page)
		return false;

	const struct page *next =
		room < MAX_INSTRUCTION ? get_code_page(memory, address + room) : NULL;

	if (next)
		*window = (struct code_window){join(memory, page, next, address, MAX_INSTRUCTION),
		                               MAX_INSTRUCTION, page->constant && next->constant};
	else
		*window = (struct code_window){page->copy + address % PAGE_BYTES, room,
		                               page->constant};
	return true;
}

/* ---- Runs */

void memory_begin(struct memory *memory, struct executor_process *process, pid_t tid,
                  size_t page_limit, enum memory_reach reach)
{
	forget_pages(memory);
	memory->reach = reach;
	memory->process = process;
	memory->tid = tid;
	memory->stamp = process->stamp;
	memory->run++;
	memory->page_limit = MIN(page_limit, MEMORY_MAX_PAGES - MEMORY_MAX_GUESSES);
	memory->pages_read = 0;
	memory->reads = 0;
}

void memory_end(struct memory *memory)
{
	write_back_joined(memory);
}
