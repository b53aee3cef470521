// SPDX-License-Identifier: GPL-2.0-only
/* What goes into a recording comes out of it; of a cut or damaged one, all that is intact does. */
#include "perfdata/reader.h"

#include <pthread.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "branch/filter.h"
#include "perfdata/decode.h"
#include "perfdata/encode.h"
#include "perfdata/feature_decode.h"
#include "perfdata/feature_encode.h"
#include "perfdata/layout.h"
#include "perfdata/read_limits.h"
#include "support/recording.h"
#include "support/unit.h"

enum {
	MAX_DEPTH = 40
};

static const struct recording_layout layouts[] = {
	{.level = 0}, {.level = 1}, {.pipe_mode = true}, {.pipe_mode = true, .level = 1}};

/* What reading gave. */
struct outcome {
	bool ok;
	struct error err;
	struct perfdata_status status;
	ARRAY(uint32_t) samples; /* their numbers */
};

/* Sample `number` has that as its thread id, and a stack that follows from it. */
static size_t stack_of(uint32_t number, struct branch_entry entries[MAX_DEPTH])
{
	uint64_t seed = number;
	const size_t count = random_below(&seed, MAX_DEPTH + 1);

	for (size_t i = 0; i < count; i++) {
		entries[i].from = 0x400000 + random_below(&seed, 0x10000);
		entries[i].to = 0x7f1200000000 + random_below(&seed, 0x10000);
		entries[i].flags = random_below(&seed, 1 << 12) | branch_flags_of_type(BRANCH_COND);
	}
	return count;
}

static void build(struct recording *recording, uint64_t seed, uint32_t samples)
{
	struct branch_entry entries[MAX_DEPTH];

	recording_init(recording, "aarch64");
	perfdata_add_cap(&recording->header, PERFDATA_CAP_FORMAT, PERFDATA_FORMAT_VERSION);
	recording_add_event(recording, "first", FILTER_ANY);
	recording_add_event(recording, "second", FILTER_ANY | FILTER_HW_INDEX)->sample_type |=
		PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
	for (uint32_t number = 0; number < samples; number++) {
		recording->event = random_below(&seed, 2);
		recording_add_sample(recording, 1, number, entries, stack_of(number, entries));
		if (random_below(&seed, 8) == 0)
			recording_add_comm(recording, &(struct perfdata_comm){1, 1, false, "name"});
		if (random_below(&seed, 16) == 0)
			recording_end_round(recording);
	}
}

static struct buffer bytes_of(uint64_t seed, uint32_t samples, struct recording_layout layout)
{
	struct recording recording;

	build(&recording, seed, samples);

	const struct buffer bytes = recording_bytes(&recording, layout);
	recording_free(&recording);
	return bytes;
}

static void check_sample(const struct perfdata_header *header, const struct perfdata_record *record,
                         struct outcome *outcome)
{
	struct branch_entry expected[MAX_DEPTH];
	struct perfdata_sample sample;

	assert_int_equal((uintptr_t)record->header % 8, 0);
	require(perfdata_decode_sample(record->header, &header->events.items[record->event].attr,
	                               &sample));
	assert_int_equal(sample.origin.time, record->time);
	assert_int_equal(sample.branch_count, stack_of(sample.origin.tid, expected));
	assert_memory_equal(sample.branches, expected, sample.branch_count * sizeof(*expected));
	require(array_push(&outcome->samples, sample.origin.tid));
}

static struct outcome read_from(int fd)
{
	struct outcome outcome = {0};
	struct perfdata_reader *reader = perfdata_reader_open(fd, &outcome.err);
	struct perfdata_record record;

	if (reader) {
		while ((outcome.ok = perfdata_reader_next(reader, &record, &outcome.err)) &&
		       record.header)
			if (record.header->type == PERF_RECORD_SAMPLE)
				check_sample(perfdata_reader_header(reader), &record, &outcome);
		outcome.status = *perfdata_reader_status(reader);
	}
	perfdata_reader_free(reader);
	close(fd);
	return outcome;
}

static struct outcome read_bytes(const struct buffer *bytes, size_t size)
{
	return read_from(recording_file_of(bytes->bytes, size));
}

/* Frees the outcome. */
static void expect_first_samples(struct outcome *outcome, size_t count)
{
	assert_int_equal(outcome->samples.count, count);
	for (size_t i = 0; i < outcome->samples.count; i++)
		assert_int_equal(outcome->samples.items[i], i);
	array_free(&outcome->samples);
}

static void expect_whole(struct outcome outcome, size_t count)
{
	require_ok(outcome.ok, &outcome.err);
	assert_string_equal(outcome.status.fault, "");
	expect_first_samples(&outcome, count);
}

static void expect_refusal(struct buffer *bytes, const char *cause)
{
	struct outcome outcome = read_bytes(bytes, bytes->size);

	assert_false(outcome.ok);
	assert_contains(outcome.err.cause, cause);
	array_free(&outcome.samples);
	buffer_free(bytes);
}

TEST(every_layout_round_trips)
{
	static const uint32_t sizes[] = {0, 1, 50, 9000};

	for (size_t i = 0; i < COUNT_OF(layouts) * COUNT_OF(sizes); i++) {
		const uint32_t samples = sizes[i / COUNT_OF(layouts)];
		struct buffer bytes = bytes_of(i, samples, layouts[i % COUNT_OF(layouts)]);

		expect_whole(read_bytes(&bytes, bytes.size), samples);
		buffer_free(&bytes);
	}
}

struct dribble {
	const struct buffer *bytes;
	int fd;
};

static void *write_in_pieces(void *argument)
{
	const struct dribble *dribble = argument;
	uint64_t seed = 1;

	for (size_t done = 0; done < dribble->bytes->size;) {
		const size_t wanted = 1 + random_below(&seed, done < 64 ? 3 : 3000);
		const size_t size = MIN(wanted, dribble->bytes->size - done);

		if (!file_write_all(dribble->fd, dribble->bytes->bytes + done, size))
			break;
		done += size;
	}
	close(dribble->fd);
	return NULL;
}

TEST(a_pipe_may_deliver_any_layout_in_any_pieces)
{
	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		struct buffer bytes = bytes_of(i, 3000, layouts[i]);
		pthread_t writer;
		int ends[2];

		require(pipe(ends) == 0);

		struct dribble dribble = {&bytes, ends[1]};
		require(pthread_create(&writer, NULL, write_in_pieces, &dribble) == 0);
		expect_whole(read_from(ends[0]), 3000);
		pthread_join(writer, NULL);
		buffer_free(&bytes);
	}
}

TEST(a_cut_at_any_byte_gives_the_samples_before_it)
{
	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		struct buffer bytes = bytes_of(i, 6, layouts[i]);
		size_t most = 0;

		for (size_t size = 0; size < bytes.size; size++) {
			struct outcome outcome = read_bytes(&bytes, size);

			/* A stream that has not yet said that brrec made it may end at any record.
			 */
			assert_true(!outcome.ok || outcome.status.faults > 0 ||
			            (layouts[i].pipe_mode && outcome.samples.count == 0));
			assert_true(outcome.status.fault_offset <= size);
			assert_true(outcome.samples.count >= most);
			most = outcome.samples.count;
			expect_first_samples(&outcome, most);
		}
		assert_int_equal(most, 6);
		buffer_free(&bytes);
	}
}

TEST(a_cut_in_a_long_recording_costs_at_most_a_frame)
{
	uint64_t seed = 7;

	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		struct buffer bytes = bytes_of(i, 4000, layouts[i]);

		for (int round = 0; round < 10; round++) {
			const size_t size = 4096 + random_below(&seed, bytes.size - 8192);
			struct outcome outcome = read_bytes(&bytes, size);

			require_ok(outcome.ok, &outcome.err);
			assert_int_equal(outcome.status.faults, 1);
			assert_true(outcome.samples.count + 450 > 4000 * size / bytes.size);
			expect_first_samples(&outcome, outcome.samples.count);
		}
		buffer_free(&bytes);
	}
}

TEST(a_killed_writer_leaves_its_samples_and_early_features)
{
	struct buffer bytes =
		bytes_of(1, 100, (struct recording_layout){.level = 1, .unfinished = true});
	const int fd = recording_file_of(bytes.bytes, bytes.size);
	struct error err;
	struct perfdata_reader *reader = perfdata_reader_open(fd, &err);

	require_ok(reader, &err);

	const struct perfdata_header *header = perfdata_reader_header(reader);
	assert_string_equal(perfdata_get_string(header, PERFDATA_FEATURE_ARCH), "aarch64");
	assert_string_equal(perfdata_get_cap(header, PERFDATA_CAP_FORMAT), "1");
	assert_string_equal(header->events.items[1].name, "second");
	perfdata_reader_free(reader);

	struct outcome outcome = read_from(fd);
	assert_contains(outcome.status.fault, "never finished");
	assert_int_equal(outcome.status.fault_offset, bytes.size);
	expect_first_samples(&outcome, 100);
	buffer_free(&bytes);
}

typedef ARRAY(size_t) offsets;

static offsets find_records(const struct buffer *stream, uint32_t type)
{
	struct perf_event_header header;
	offsets found = {0};

	for (size_t at = 16; at < stream->size; at += header.size) {
		memcpy(&header, stream->bytes + at, sizeof(header));
		require(header.type != type || array_push(&found, at));
	}
	require(found.count > 4);
	return found;
}

/* Returns how many are missing, all of which are in one run before the last. */
static size_t expect_one_gap(struct outcome *outcome, size_t total)
{
	const size_t missing = total - outcome->samples.count;
	bool after_gap = false;

	require_ok(outcome->ok, &outcome->err);
	for (size_t i = 0; i < outcome->samples.count; i++) {
		after_gap = after_gap || outcome->samples.items[i] != i;
		assert_int_equal(outcome->samples.items[i], after_gap ? i + missing : i);
	}
	assert_true(after_gap || missing == 0);
	array_free(&outcome->samples);
	return missing;
}

TEST(a_damaged_frame_costs_itself_alone)
{
	struct buffer bytes = bytes_of(3, 4000, layouts[3]);
	offsets frames = find_records(&bytes, PERFDATA_RECORD_COMPRESSED);
	uint64_t seed = 3;

	for (int round = 0; round < 40; round++) {
		const size_t index = random_below(&seed, frames.count - 1);
		const size_t start = frames.items[index];
		/* Every other time it hits the record's size, or the start of the frame. */
		const size_t at =
			start + 6 +
			random_below(&seed, round % 2 ? 6 : frames.items[index + 1] - start - 6);
		const uint8_t change = (uint8_t)(1 + random_below(&seed, 255));

		bytes.bytes[at] ^= change;

		struct outcome outcome = read_bytes(&bytes, bytes.size);
		assert_true(outcome.status.faults > 0);
		assert_in_range(outcome.status.fault_offset, start, frames.items[index + 1]);
		assert_in_range(expect_one_gap(&outcome, 4000), 0, 2 * 4000 / frames.count);
		bytes.bytes[at] ^= change;
	}
	array_free(&frames);
	buffer_free(&bytes);
}

TEST(reading_resumes_after_a_ruined_plain_record)
{
	struct buffer bytes = bytes_of(4, 300, layouts[2]);
	offsets samples = find_records(&bytes, PERF_RECORD_SAMPLE);
	uint64_t seed = 4;

	for (size_t i = 0; i + 1 < samples.count; i++) {
		uint8_t *header = bytes.bytes + samples.items[i];
		const uint64_t ruin = i % 2 ? 0 : random_next(&seed) | UINT64_C(1) << 48;
		uint8_t saved[8];

		memcpy(saved, header, sizeof(saved));
		memcpy(header, &ruin, sizeof(ruin));

		struct outcome outcome = read_bytes(&bytes, bytes.size);
		assert_int_equal(outcome.status.faults, 1);
		assert_int_equal(outcome.status.fault_offset, samples.items[i]);
		assert_int_equal(expect_one_gap(&outcome, 300), 1);
		memcpy(header, saved, sizeof(saved));
	}
	array_free(&samples);
	buffer_free(&bytes);
}

static void append_compressed(struct buffer *out, uint32_t type, const void *bytes, size_t size)
{
	const size_t start = perfdata_record_begin(out, type, 0);
	const bool padded = type == PERFDATA_RECORD_COMPRESSED2;

	if (padded)
		buffer_append_u64(out, size);
	buffer_append(out, bytes, size);
	buffer_append_zeros(out, padded ? ROUND_UP(size, 8) - size : 0);
	perfdata_record_end(out, start);
}

/* Flushed, but never ended, as perf does it. */
static void append_as_perf(struct buffer *out, uint32_t type, ZSTD_CCtx *context,
                           ZSTD_inBuffer input)
{
	static uint8_t packed[60000];
	size_t left;

	do {
		ZSTD_outBuffer output = {packed, sizeof(packed), 0};

		left = ZSTD_compressStream2(context, &output, &input, ZSTD_e_flush);
		require(!ZSTD_isError(left));
		append_compressed(out, type, packed, output.pos);
	} while (left > 0);
}

TEST(records_may_straddle_perfs_endless_frame)
{
	static const uint32_t types[] = {PERFDATA_RECORD_COMPRESSED, PERFDATA_RECORD_COMPRESSED2};

	for (uint64_t seed = 0, i = 0; i < COUNT_OF(types); i++) {
		ZSTD_CCtx *context = ZSTD_createCCtx();
		struct recording recording;
		struct buffer out = {0};

		build(&recording, i, 6000);
		layout_pipe_start(&out, &recording.header);
		for (size_t done = 0; done < recording.records.size;) {
			const size_t wanted = 1 + random_below(&seed, done < 999 ? 9 : 700000);
			const size_t size = MIN(wanted, recording.records.size - done);

			append_as_perf(&out, types[i], context,
			               (ZSTD_inBuffer){recording.records.bytes + done, size, 0});
			perfdata_record_end(&out, perfdata_record_begin(
							  &out, PERFDATA_RECORD_FINISHED_ROUND, 0));
			done += size;
		}
		layout_pipe_end(&out);
		expect_whole(read_bytes(&out, out.size), 6000);
		ZSTD_freeCCtx(context);
		recording_free(&recording);
		buffer_free(&out);
	}
}

static struct buffer empty_stream(void)
{
	return bytes_of(0, 0, layouts[2]);
}

TEST(a_compressed_record_may_not_inflate_without_end)
{
	static const struct perf_event_header filler = {.type = 200, .size = 32 * KIB};
	static uint8_t block[128 * KIB], packed[65000];
	ZSTD_CCtx *context = ZSTD_createCCtx();
	ZSTD_outBuffer output = {packed, sizeof(packed), 0};
	struct buffer out = empty_stream();

	for (size_t at = 0; at < sizeof(block); at += filler.size)
		memcpy(block + at, &filler, sizeof(filler));
	for (size_t size = 0; size <= PERFDATA_MAX_INFLATED; size += sizeof(block))
		require(ZSTD_compressStream2(context, &output,
		                             &(ZSTD_inBuffer){block, sizeof(block), 0},
		                             ZSTD_e_flush) == 0);
	ZSTD_freeCCtx(context);
	append_compressed(&out, PERFDATA_RECORD_COMPRESSED, packed, output.pos);
	expect_refusal(&out, "more than 256.0 MiB in one compressed record");
}

TEST(events_are_limited)
{
	struct buffer out = empty_stream();

	for (size_t i = 0; i < PERFDATA_MAX_EVENTS; i++)
		layout_attr_record(&out, &(struct perfdata_event){0});
	expect_refusal(&out, "more than 8,192 events");
}

/* A lie can turn any bytes into an event, so what the records hold is not looked at. */
static void expect_an_end_or_a_reason(const struct buffer *bytes)
{
	const int fd = recording_file_of(bytes->bytes, bytes->size);
	struct error err = {0};
	struct perfdata_reader *reader = perfdata_reader_open(fd, &err);
	struct perfdata_record record;
	size_t total = 0;

	while (reader && perfdata_reader_next(reader, &record, &err) && record.header)
		total += record.header->size;
	assert_in_range(total, 0, bytes->size);
	assert_true(reader || err.cause[0] != '\0');
	assert_int_equal(err.code, 0); /* not ENOMEM, nor a read that the system refused */
	perfdata_reader_free(reader);
	close(fd);
}

TEST(no_size_in_a_file_header_is_believed)
{
	static const uint64_t lies[] = {0, 1, UINT32_MAX, INT64_MAX, UINT64_MAX - 7};
	struct branch_entry entries[MAX_DEPTH];
	struct recording recording;

	recording_init(&recording, "x86_64");
	recording_add_event(&recording, "only", FILTER_ANY);
	for (uint32_t number = 0; number < 20; number++)
		recording_add_sample(&recording, 1, number, entries, stack_of(number, entries));

	struct buffer bytes = recording_bytes(&recording, layouts[0]);
	const struct perfdata_file_header file = *(const struct perfdata_file_header *)bytes.bytes;
	recording_free(&recording);

	/* The header, the events with the places of their ids, and the features with their table.
	 */
	for (size_t at = 8; at + 8 <= bytes.size; at += 8) {

		const bool in_attr =
			at >= file.attrs.offset && (at - file.attrs.offset) % file.attr_size < 128;
		uint8_t saved[8];

		if (at < file.data.offset + file.data.size &&
		    (in_attr || at >= file.attrs.offset + file.attrs.size))
			continue;
		memcpy(saved, bytes.bytes + at, sizeof(saved));
		for (size_t i = 0; i < COUNT_OF(lies); i++) {
			memcpy(bytes.bytes + at, &lies[i], sizeof(lies[i]));
			expect_an_end_or_a_reason(&bytes);
		}
		memcpy(bytes.bytes + at, saved, sizeof(saved));
	}
	buffer_free(&bytes);
}

TEST(a_payload_beyond_the_file_is_damage)
{
	struct buffer out = bytes_of(6, 10, layouts[2]);
	const size_t start = perfdata_record_begin(&out, PERFDATA_RECORD_AUXTRACE, 0);

	buffer_append_u64(&out, UINT64_MAX);
	buffer_append_zeros(&out, 32);
	perfdata_record_end(&out, start);

	struct outcome outcome = read_bytes(&out, out.size);
	require_ok(outcome.ok, &outcome.err);
	assert_int_equal(outcome.status.fault_offset, start);
	expect_first_samples(&outcome, 10);
	buffer_free(&out);
}

/* simpleperf's forms: inside perf's record, in a record of its own, and that split in two. */
static void append_simpleperf_tracing_data(struct buffer *out, int form)
{
	enum {
		SPLIT = 32772,
		SPLIT_END = 32773,
		TRACING_DATA = 32777
	};
	struct buffer record = {0};

	perfdata_record_begin(&record, form == 0 ? PERFDATA_RECORD_TRACING_DATA : TRACING_DATA, 0);
	buffer_append_u32(&record, 8);
	buffer_append_padded(&record, "tracing", 64);
	perfdata_record_end(&record, 0);
	if (form < 2) {
		buffer_append(out, record.bytes, record.size);
	} else {
		append_compressed(out, SPLIT, record.bytes, 15);
		append_compressed(out, SPLIT, record.bytes + 15, record.size - 15);
		append_compressed(out, SPLIT_END, NULL, 0);
	}
	buffer_free(&record);
}

TEST(simpleperfs_tracing_data_becomes_the_feature)
{
	for (int form = 0; form < 3; form++) {
		struct buffer out = empty_stream();
		struct perfdata_record record;
		struct error err;

		append_simpleperf_tracing_data(&out, form);
		layout_pipe_end(&out);

		const int fd = recording_file_of(out.bytes, out.size);
		struct perfdata_reader *reader = perfdata_reader_open(fd, &err);
		require_ok(reader, &err);
		do
			require_ok(perfdata_reader_next(reader, &record, &err), &err);
		while (record.header);

		const struct cursor body = perfdata_feature_body(perfdata_reader_header(reader),
		                                                 PERFDATA_FEATURE_TRACING_DATA);
		assert_int_equal(body.left, 8);
		assert_string_equal(body.next, "tracing");
		assert_int_equal(perfdata_reader_status(reader)->faults, 0);
		perfdata_reader_free(reader);
		buffer_free(&out);
		close(fd);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_round_trips),
		cmocka_unit_test(a_pipe_may_deliver_any_layout_in_any_pieces),
		cmocka_unit_test(a_cut_at_any_byte_gives_the_samples_before_it),
		cmocka_unit_test(a_cut_in_a_long_recording_costs_at_most_a_frame),
		cmocka_unit_test(a_killed_writer_leaves_its_samples_and_early_features),
		cmocka_unit_test(a_damaged_frame_costs_itself_alone),
		cmocka_unit_test(reading_resumes_after_a_ruined_plain_record),
		cmocka_unit_test(records_may_straddle_perfs_endless_frame),
		cmocka_unit_test(a_compressed_record_may_not_inflate_without_end),
		cmocka_unit_test(events_are_limited),
		cmocka_unit_test(no_size_in_a_file_header_is_believed),
		cmocka_unit_test(a_payload_beyond_the_file_is_damage),
		cmocka_unit_test(simpleperfs_tracing_data_becomes_the_feature),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
