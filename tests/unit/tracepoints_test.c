// SPDX-License-Identifier: GPL-2.0-only
/* Tracepoint formats and payloads, sound and otherwise, and spans between tracepoints. */
#include "support/unit.h"

#include "base/macros.h"
#include "perfdata/encode.h"
#include "perfdata/tracing_data.h"
#include "report/tracepoints/between.h"
#include "report/tracepoints/fields.h"

static const char format_text[] =
	"name: everything\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;\n"
	"\tfield:unsigned int flags;\toffset:4;\tsize:4;\tsigned:0;\n"
	"\tfield:const void * where;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:u64 huge;\toffset:16;\tsize:8;\tsigned:0;\n"
	"\tfield:char comm[4];\toffset:24;\tsize:4;\tsigned:0;\n"
	"\tfield:__u8 address[sizeof(struct in_addr)];\toffset:28;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:32;\tsize:4;\tsigned:0;\n"
	"\tfield:__rel_loc u16[] ports;\toffset:36;\tsize:4;\tsigned:0;\n"
	"\tfield:char rest[];\toffset:48;\tsize:0;\tsigned:0;\n\n"
	"print fmt: \"delta=%d flags=%04x\", REC->delta / 0, REC->comm[1000000]\n";

static const uint8_t payload[] = {
	7,   0,   0xfe, 0xff, 0x10, 0,    0,    0,    0x89, 0x11, 0,    0,   0,
	0,   0,   0,    0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 'f', 'u',
	'l', 'l', 10,   0,    0,    1,    40,   0,    4,    0,    4,    0,   4,
	0,   '/', 0x1b, 0,    'x',  80,   0,    0xbb, 1,    'e',  'n',  'd',
};

static const struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT, .config = 7};
static struct error err;

static struct buffer *make_header(struct perfdata_header *header, const char *text)
{
	*header = (struct perfdata_header){0};
	require(perfdata_header_add_event(header, &attr, "test:everything"));

	struct buffer *data = perfdata_header_feature(header, PERFDATA_FEATURE_TRACING_DATA);
	tracing_data_begin(data, "page", "event", 1);
	tracing_data_add_format(data, "test", text);
	tracing_data_end(data);
	return data;
}

struct shown {
	char text[512];
	char json[512];
};

/* Both are empty if there is no format. The payload ends where its memory does. */
static struct shown show(const struct perfdata_header *header, const uint8_t *bytes, size_t size)
{
	struct tracepoint_formats formats;
	struct shown shown = {0};
	uint8_t *copy = malloc(MAX(size, 1));

	require(copy);
	memcpy(copy, bytes, size);
	require_ok(tracepoint_formats_load(&formats, header, &err), &err);

	const struct tracepoint_format *format = tracepoint_formats_find(&formats, &attr);
	if (format) {
		json_t *json = tracepoint_fields_json(format, copy, size);
		struct buffer text = {0};

		tracepoint_fields_text(&text, format, copy, size);
		require(json && !text.failed);
		json_dumpb(json, shown.json, sizeof(shown.json) - 1, JSON_COMPACT);
		if (text.size > 0)
			memcpy(shown.text, text.bytes, MIN(text.size, sizeof(shown.text) - 1));
		buffer_free(&text);
		json_decref(json);
	}
	tracepoint_formats_free(&formats);
	free(copy);
	return shown;
}

TEST(every_kind_of_field_is_shown)
{
	struct perfdata_header header;

	make_header(&header, format_text);

	const struct shown shown = show(&header, payload, sizeof(payload));
	assert_string_equal(shown.text,
	                    "delta=-2 flags=0x10 where=0x1189 huge=18446744073709551615 "
	                    "comm=full address=[10,0,0,1] path=/\\x1b ports=[80,443] rest=end");
	assert_string_equal(
		shown.json,
		"{\"delta\":-2,\"flags\":16,\"where\":\"0x1189\",\"huge\":\"0xffffffffffffffff\","
		"\"comm\":\"full\",\"address\":[10,0,0,1],\"path\":\"/\\u001B\","
		"\"ports\":[80,443],\"rest\":\"end\"}");
	perfdata_header_free(&header);
}

TEST(fields_beyond_the_payload_are_unknown)
{
	struct perfdata_header header;

	make_header(&header, format_text);

	const struct shown shown = show(&header, payload, 43);
	assert_contains(shown.text, "address=[10,0,0,1] path=? ports=? rest=?");
	assert_contains(shown.json, "\"path\":null");
	for (size_t size = 0; size < 48; size++)
		assert_contains(show(&header, payload, size).text, "rest=?");
	perfdata_header_free(&header);
}

static void append_big_endian(struct buffer *out, uint64_t value, int size)
{
	while (size-- > 0)
		buffer_append(out, &(uint8_t){(uint8_t)(value >> 8 * size)}, 1);
}

TEST(a_big_endian_recording_keeps_its_numbers)
{
	struct perfdata_header header;
	struct buffer *data = make_header(&header, "");

	data->size = 0;
	buffer_append(data, "\x17\x08\x44tracing0.6\0\1\x08\0\0\x10\0", 20);
	for (int ring_header = 0; ring_header < 2; ring_header++)
		buffer_append_zeros(data, 1 + 8);
	append_big_endian(data, 1, 4);
	append_big_endian(data, strlen(format_text), 8);
	buffer_append(data, format_text, strlen(format_text));
	append_big_endian(data, 0, 4);
	assert_contains(show(&header, payload, sizeof(payload)).text,
	                "delta=-257 flags=0x10000000");
	perfdata_header_free(&header);
}

TEST(spoilt_formats_and_payloads_give_harmless_text)
{
	static const char alphabet[] = "0123456789 *[]();:\t\n_a\x1b\"/-+<";
	uint64_t seed = 7;
	int parsed = 0;

	for (int round = 0; round < 1000; round++) {
		struct perfdata_header header;
		struct buffer *data = make_header(&header, format_text);
		uint8_t spoilt[sizeof(payload)];

		memcpy(spoilt, payload, sizeof(payload));
		spoilt[32 + random_below(&seed, 8)] = (uint8_t)random_next(&seed);
		for (int i = 0; i <= round % 2; i++)
			data->bytes[random_below(&seed, data->size)] =
				alphabet[random_below(&seed, sizeof(alphabet))];
		if (round % 10 == 0)
			data->size = random_below(&seed, data->size);

		const struct shown shown = show(&header, spoilt, sizeof(spoilt));
		assert_null(strpbrk(shown.text, "\x1b\n\t"));
		parsed += shown.text[0] != '\0';
		perfdata_header_free(&header);
	}
	assert_in_range(parsed, 100, 900);
}

enum {
	SAMPLE,
	BEGIN,
	END,
};

static bool is_inside(struct between *between, size_t event, uint32_t tid)
{
	bool inside;

	require_ok(between_follow(between, event, tid, &inside, &err), &err);
	return inside;
}

TEST(spans_belong_to_one_thread_and_do_not_nest)
{
	struct perfdata_header header = {0};
	struct between between = {0};
	struct buffer fork = {0};

	require(perfdata_header_add_event(&header, &(struct perf_event_attr){0}, "cycles:u") &&
	        perfdata_header_add_event(&header, &attr, "app:begin:u") &&
	        perfdata_header_add_event(&header, &attr, "app:end"));
	require_ok(between_init(&between, "app:begin,app:end", &header, &err), &err);
	assert_false(is_inside(&between, END, 1));
	assert_false(is_inside(&between, SAMPLE, 1));
	assert_true(is_inside(&between, BEGIN, 1));
	assert_true(is_inside(&between, BEGIN, 1));
	assert_false(is_inside(&between, SAMPLE, 2));
	assert_false(is_inside(&between, END, 2));
	assert_true(is_inside(&between, SAMPLE, 1));
	assert_true(is_inside(&between, END, 1));
	assert_false(is_inside(&between, SAMPLE, 1));

	/* A thread ends inside a span, and its id is used again. */
	assert_true(is_inside(&between, BEGIN, 1));
	perfdata_encode_task(&fork, &attr, &(struct perfdata_origin){0}, PERF_RECORD_FORK,
	                     &(struct perfdata_task){.pid = 5, .tid = 1});
	between_note_fork(&between, (const void *)fork.bytes);
	assert_false(is_inside(&between, SAMPLE, 1));
	buffer_free(&fork);
	between_free(&between);
	perfdata_header_free(&header);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_field_is_shown),
		cmocka_unit_test(fields_beyond_the_payload_are_unknown),
		cmocka_unit_test(a_big_endian_recording_keeps_its_numbers),
		cmocka_unit_test(spoilt_formats_and_payloads_give_harmless_text),
		cmocka_unit_test(spans_belong_to_one_thread_and_do_not_nest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
