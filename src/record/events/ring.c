// SPDX-License-Identifier: GPL-2.0-only
#include "record/events/ring.h"

#include <string.h>

#include "base/macros.h"

/* The output may block, so room is given back at least this often. */
#define RUN_LIMIT (64 * KIB)

/* 0 unless a sound record starts at `at` and is no longer than `available`. */
static size_t record_size(const uint8_t *at, uint64_t available)
{
	const size_t size = ((const struct perf_event_header *)(const void *)at)->size;

	return size % sizeof(uint64_t) == 0 && size <= available ? size : 0;
}

/* The length of the whole records among the first `available` bytes. */
static size_t run_length(const uint8_t *start, size_t available)
{
	size_t length = 0;

	for (size_t size; length < available; length += size) {
		size = record_size(start + length, available - length);
		if (size == 0)
			break;
	}
	return length;
}

bool ring_drain(struct ring_reader *reader, struct perf_event_mmap_page *control, struct error *err)
{
	const uint8_t *data = (const uint8_t *)control + control->data_offset;
	const uint64_t capacity = control->data_size;
	const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = control->data_tail; tail != head;) {
		const size_t offset = tail & (capacity - 1);
		const size_t before_end = capacity - offset;
		const size_t available = MIN(head - tail, before_end);
		const void *run = data + offset;
		size_t size = record_size(run, head - tail);

		if (size == 0 || head - tail > capacity)
			return error_set(err, "the kernel's ring holds a malformed record");
		if (size > before_end) {
			memcpy(mempcpy(reader->joined, run, before_end), data, size - before_end);
			run = reader->joined;
		} else {
			size = run_length(run, MIN(available, RUN_LIMIT));
		}
		if (!reader->output(reader->context, run, size, err))
			return false;
		tail += size;
		__atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return true;
}
