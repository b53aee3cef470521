/* SPDX-License-Identifier: GPL-2.0-only */
#include "record/lookahead/executor/view.h"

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

static void clear_tlbs(struct view *view, uint64_t number)
{
	view->machine->read_tlb[number % TLB_ENTRIES].page = TLB_EMPTY;
	view->machine->write_tlb[number % TLB_ENTRIES].page = TLB_EMPTY;
}

bool view_init(struct view *view, struct machine *machine, struct error *err)
{
	view->machine = machine;
	for (uint64_t number = 0; number < TLB_ENTRIES; number++)
		clear_tlbs(view, number);
	/* The first page is for joined operands: translated code gets no pointer outside these. */
	return region_map(&view->copies, (1 + VIEW_MAX_PAGES) * PAGE_BYTES, err) &&
	       region_map(&view->kept_copies, VIEW_KEPT_PAGES * PAGE_BYTES, err);
}

void view_release(struct view *view)
{
	region_unmap(&view->copies);
	region_unmap(&view->kept_copies);
}

static void forget_pages(struct view *view)
{
	for (size_t i = 0; i < view->page_count; i++) {
		view->buckets[view->pages[i].bucket] = 0;
		clear_tlbs(view, view->pages[i].number);
	}
	view->page_count = 0;
	view->copy_count = 0;
}

void view_prepare(struct view *view)
{
	forget_pages(view);
	region_warm(&view->copies, SPARE_PAGES * PAGE_BYTES);
	region_warm(&view->kept_copies, (view->kept_total + SPARE_PAGES) * PAGE_BYTES);
}

/* ---- Pages */

static uint8_t *next_copy(const struct view *view)
{
	return view->copies.bytes + (1 + view->copy_count) * PAGE_BYTES;
}

static bool read_page(struct view *view, uint64_t number, uint8_t *copy)
{
	view->pages_read++;
	return executor_process_read(view->process, view->tid, number << PAGE_BITS, copy,
	                             PAGE_BYTES) == PAGE_BYTES;
}

static uint8_t *copy_changing_page(struct view *view, uint64_t number)
{
	uint8_t *copy = next_copy(view);

	if (!read_page(view, number, copy))
		return NULL;
	view->copy_count++;
	return copy;
}

/* The oldest that this run does not use. A run uses at most half of them. */
static uint16_t replaceable_kept_page(struct view *view)
{
	uint16_t index;

	do
		index = (uint16_t)(view->kept_total++ % VIEW_KEPT_PAGES);
	while (view->kept[index].last_run == view->run);
	return index;
}

static uint8_t *copy_constant_page(struct view *view, uint64_t number)
{
	const uint64_t stamp = view->process->stamp;
	uint16_t *index =
		&view->kept_buckets[(spread(stamp) + number) % COUNT_OF(view->kept_buckets)];

	if (view->kept[*index].number != number || view->kept[*index].stamp != stamp) {
		*index = replaceable_kept_page(view);
		view->kept[*index].stamp = 0;
		if (!read_page(view, number, view->kept_copies.bytes + *index * PAGE_BYTES))
			return NULL;
	}
	view->kept[*index] = (struct kept_page){number, stamp, view->run};
	return view->kept_copies.bytes + *index * PAGE_BYTES;
}

/* The page's bucket, or the empty one that it would take. */
static size_t find_bucket(const struct view *view, uint64_t number)
{
	size_t bucket = spread(number) % COUNT_OF(view->buckets);

	while (view->buckets[bucket] && view->pages[view->buckets[bucket] - 1].number != number)
		bucket = (bucket + 1) % COUNT_OF(view->buckets);
	return bucket;
}

static struct page *add_page(struct view *view, uint64_t number, uint8_t *copy, bool constant)
{
	const size_t bucket = find_bucket(view, number);
	struct page *page = &view->pages[view->page_count++];

	*page = (struct page){number, copy, (uint16_t)bucket, .constant = constant};
	view->buckets[bucket] = (uint16_t)view->page_count;
	return page;
}

static struct page *get_page(struct view *view, uint64_t address)
{
	const uint64_t number = address >> PAGE_BITS;
	const size_t known = view->buckets[find_bucket(view, number)];

	if (known)
		return &view->pages[known - 1];
	if (view->page_count >= view->page_limit) {
		view->failure = EXECUTOR_STOP_BUDGET;
		return NULL;
	}

	const bool constant = process_is_constant(view->process, address);
	uint8_t *copy =
		constant ? copy_constant_page(view, number) : copy_changing_page(view, number);

	if (!copy) {
		view->failure = EXECUTOR_STOP_MEMORY;
		return NULL;
	}
	return add_page(view, number, copy, constant);
}

const uint8_t *view_touched_page(const struct view *view, uint64_t address)
{
	const size_t known = view->buckets[find_bucket(view, address >> PAGE_BITS)];

	return known ? view->pages[known - 1].copy : NULL;
}

/* ---- Operands */

static struct page *get_operand_page(struct view *view, uint64_t address, bool for_writing)
{
	struct page *page = get_page(view, address);

	if (!page || !for_writing)
		return page;
	if (page->constant) {
		view->failure = EXECUTOR_STOP_MEMORY;
		return NULL;
	}
	if (page->holds_code)
		view->machine->run_stamp = stamp_new();
	return page;
}

static void write_back_joined(struct view *view)
{
	const uint64_t address = view->joined_address;
	const size_t size = view->joined_unwritten;
	const size_t first = room_in_page(address);

	if (size == 0)
		return;
	memcpy((uint8_t *)view_touched_page(view, address) + address % PAGE_BYTES, view->joined,
	       first);
	memcpy((uint8_t *)view_touched_page(view, address + first), view->joined + first,
	       size - first);
	view->joined_unwritten = 0;
}

static uint8_t *join(struct view *view, const struct page *low, const struct page *high,
                     uint64_t address, size_t size)
{
	const size_t first = room_in_page(address);

	/* Equally misaligned, so that instructions that demand alignment still fault. */
	view->joined = view->copies.bytes + address % VIEW_MAX_OPERAND;
	view->joined_address = address;
	memcpy(view->joined, low->copy + address % PAGE_BYTES, first);
	memcpy(view->joined + first, high->copy, size - first);
	return view->joined;
}

static uint8_t *straddling_operand(struct view *view, const struct page *low, uint64_t address,
                                   size_t size, bool for_writing)
{
	const struct page *high = get_operand_page(view, address + size - 1, for_writing);

	if (!high)
		return NULL;
	if (for_writing) {
		/* The next use of either page must come here, and finds the operand written back.
		 */
		clear_tlbs(view, low->number);
		clear_tlbs(view, high->number);
		view->joined_unwritten = size;
	}
	return join(view, low, high, address, size);
}

static void enter_in_tlbs(struct view *view, const struct page *page)
{
	const struct tlb_entry entry = {page->number,
	                                (uintptr_t)page->copy - (page->number << PAGE_BITS)};

	view->machine->read_tlb[page->number % TLB_ENTRIES] = entry;
	if (!page->constant && !page->holds_code)
		view->machine->write_tlb[page->number % TLB_ENTRIES] = entry;
}

uint8_t *view_operand(struct view *view, uint64_t address, size_t size, bool for_writing)
{
	write_back_joined(view);

	const struct page *page = get_operand_page(view, address, for_writing);

	if (!page)
		return NULL;
	if (size > room_in_page(address))
		return straddling_operand(view, page, address, size, for_writing);
	enter_in_tlbs(view, page);
	return page->copy + address % PAGE_BYTES;
}

/* ---- Code */

static struct page *get_code_page(struct view *view, uint64_t address)
{
	struct page *page = get_page(view, address);

	if (page && !page->constant) {
		page->holds_code = true;
		view->machine->write_tlb[page->number % TLB_ENTRIES].page = TLB_EMPTY;
	}
	return page;
}

bool view_code(struct view *view, uint64_t address, struct code_window *window)
{
	write_back_joined(view);

	const size_t room = room_in_page(address);
	const struct page *page = get_code_page(view, address);

	if (!page)
		return false;

	const struct page *next =
		room < MAX_INSTRUCTION ? get_code_page(view, address + room) : NULL;

	if (next)
		*window = (struct code_window){join(view, page, next, address, MAX_INSTRUCTION),
		                               MAX_INSTRUCTION, page->constant && next->constant};
	else
		*window = (struct code_window){page->copy + address % PAGE_BYTES, room,
		                               page->constant};
	return true;
}

/* ---- Runs */

void view_begin(struct view *view, struct executor_process *process, pid_t tid, size_t page_limit)
{
	forget_pages(view);
	view->process = process;
	view->tid = tid;
	view->run++;
	view->page_limit = MIN(page_limit, VIEW_MAX_PAGES);
	view->pages_read = 0;
}

void view_end(struct view *view)
{
	write_back_joined(view);
}
