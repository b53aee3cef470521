/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One run's private view of a process's memory: pages are copied when first touched, or along with
 * one that is, and entered in the machine's TLBs. Copies of constant pages outlive the run.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_EXECUTOR_MEMORY_H
#define BRREC_RECORD_LOOKAHEAD_EXECUTOR_MEMORY_H

#include "record/lookahead/executor/forecast.h"
#include "record/lookahead/executor/machine.h"
#include "record/lookahead/executor/process.h"
#include "record/lookahead/executor/region.h"

#define MEMORY_MAX_PAGES 1024
#define MEMORY_MAX_GUESSES 128 /* of those pages */
#define MEMORY_KEPT_PAGES 2048
#define MEMORY_MAX_OPERAND 64

struct page {
	uint64_t number;
	uint8_t *copy;
	uint16_t bucket;
	bool constant;
	bool touched;    /* or else only guessed */
	bool holds_code; /* that ran in this run: writes to it bypass the TLB, and so are seen */
};

struct kept_page {
	uint64_t number;
	uint64_t stamp; /* its process's */
	uint64_t last_run;
};

enum memory_reach {
	MEMORY_ANY_PAGE,
	/* Only those that recent runs used, and nothing is learnt from which. */
	MEMORY_FAMILIAR_PAGES,
};

struct memory {
	struct machine *machine;
	struct executor_process *process;
	pid_t tid;
	uint64_t stamp; /* the process's, which may be gone when the run is learnt from */
	uint64_t run;
	size_t page_limit;
	enum memory_reach reach;
	size_t touched_count;
	uint32_t pages_read;
	uint32_t reads;
	enum executor_stop failure; /* why the last call that failed did so */

	/* An operand that straddles two pages is put together here, and later written back. */
	uint8_t *joined;
	uint64_t joined_address;
	size_t joined_unwritten;

	struct region copies;
	size_t copy_count;
	size_t page_count;
	struct page pages[MEMORY_MAX_PAGES];
	uint16_t buckets[2 * MEMORY_MAX_PAGES]; /* 1 + an index into `pages`, or 0 */

	struct region kept_copies;
	size_t kept_total; /* ever read; the oldest is replaced first */
	struct kept_page kept[MEMORY_KEPT_PAGES];
	uint16_t kept_buckets[8 * MEMORY_KEPT_PAGES]; /* an index into `kept`, to be checked */

	struct forecast forecast;
};

/* `memory` must be zeroed. Free it even after a failure. */
bool memory_init(struct memory *memory, struct machine *machine, struct error *err);
void memory_free(struct memory *memory);
/* Learns from and forgets the last run's pages, and faults in memory for the next. */
void memory_prepare(struct memory *memory);

void memory_begin(struct memory *memory, struct executor_process *process, pid_t tid,
                  size_t page_limit, enum memory_reach reach);
void memory_end(struct memory *memory);

/*
 * The copy of an operand that lies within a page or has at most MEMORY_MAX_OPERAND bytes. It is
 * valid until the next call. NULL on failure. Writing to code changes the machine's run stamp.
 */
uint8_t *memory_operand(struct memory *memory, uint64_t address, size_t size, bool for_writing);

struct code_window {
	const uint8_t *bytes; /* valid until the next call */
	size_t size;          /* to the end of the page, or a whole instruction's if that is more */
	bool constant;
};

bool memory_code(struct memory *memory, uint64_t address, struct code_window *window);

/* The copy of the page that holds `address`, or NULL if this run has not touched it. */
const uint8_t *memory_touched_page(const struct memory *memory, uint64_t address);

#endif
