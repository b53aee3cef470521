// SPDX-License-Identifier: GPL-2.0-only
/* Reading a ring that the test fills as the kernel would. event_set_test.c has the real one. */
#include "base/buffer.h"
#include "base/macros.h"
#include "record/events/ring.h"
#include "support/fake_ring.h"
#include "support/unit.h"

static bool collect(void *context, const void *records, size_t size, struct error *err)
{
	size_t at = 0;

	assert_int_equal((uintptr_t)records % 8, 0);
	while (at < size)
		at += ((const struct perf_event_header *)((const char *)records + at))->size;
	assert_int_equal(at, size);
	buffer_append(context, records, size);
	return buffer_check(context, err);
}

static void check_ring_of(size_t capacity, uint64_t *seed)
{
	static uint64_t record[65528 / 8];
	static struct ring_reader reader = {.output = collect};
	struct perf_event_mmap_page *ring = fake_ring_new(capacity);
	struct buffer written = {0};
	struct buffer read = {0};
	struct error err;

	reader.context = &read;
	ring->data_head = ring->data_tail =
		UINT64_MAX - 7 - 3 * capacity; /* the counters wrap too */
	while (written.size < 40 * capacity) {
		const size_t most =
			random_below(seed, 4) ? 100 : MIN(capacity / 8, COUNT_OF(record));
		const size_t words = 1 + random_below(seed, most);
		const struct perf_event_header header = {PERF_RECORD_SAMPLE, 0,
		                                         (uint16_t)(words * 8)};

		memcpy(record, &header, sizeof(header));
		for (size_t i = 1; i < words; i++)
			record[i] = random_next(seed);
		if (fake_ring_put(ring, record, header.size))
			buffer_append(&written, record, header.size);
		else
			require_ok(ring_drain(&reader, ring, &err), &err);
	}
	require_ok(ring_drain(&reader, ring, &err), &err);
	assert_int_equal(ring->data_tail, ring->data_head);
	assert_int_equal(read.size, written.size);
	assert_memory_equal(read.bytes, written.bytes, written.size);
	buffer_free(&written);
	buffer_free(&read);
	free(ring);
}

TEST(records_of_any_size_come_out_whole_and_in_order)
{
	uint64_t seed = 1;

	for (size_t capacity = 4 * KIB; capacity <= 256 * KIB; capacity *= 2)
		check_ring_of(capacity, &seed);
}

TEST(a_malformed_record_is_an_error_and_those_before_it_are_kept)
{
	static const uint16_t sizes[] = {0, 12, 64};
	static struct ring_reader reader = {.output = collect};

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const struct perf_event_header records[3] = {{.size = 8}, {.size = sizes[i]}};
		struct perf_event_mmap_page *ring = fake_ring_new(4 * KIB);
		struct buffer read = {0};
		struct error err;

		reader.context = &read;
		require(fake_ring_put(ring, records, sizeof(records)));
		assert_false(ring_drain(&reader, ring, &err));
		assert_int_equal(read.size, 8);
		buffer_free(&read);
		free(ring);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_of_any_size_come_out_whole_and_in_order),
		cmocka_unit_test(a_malformed_record_is_an_error_and_those_before_it_are_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
