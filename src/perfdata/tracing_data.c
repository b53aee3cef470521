// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/tracing_data.h"

#include <string.h>
#include <unistd.h>

#include "perfdata/cursor.h"

static const char magic[] = {0x17, 0x08, 0x44, 't', 'r', 'a', 'c', 'i', 'n', 'g'};

static void append_string(struct buffer *out, const char *text)
{
	buffer_append(out, text, strlen(text) + 1);
}

static void append_file(struct buffer *out, const char *text)
{
	buffer_append_u64(out, strlen(text));
	buffer_append(out, text, strlen(text));
}

void tracing_data_begin(struct buffer *out, const char *header_page, const char *header_event,
                        uint32_t format_count)
{
	const uint8_t machine[] = {__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, sizeof(long)};

	buffer_append(out, magic, sizeof(magic));
	append_string(out, "0.6");
	buffer_append(out, machine, sizeof(machine));
	buffer_append_u32(out, (uint32_t)getpagesize());
	append_string(out, "header_page");
	append_file(out, header_page);
	append_string(out, "header_event");
	append_file(out, header_event);
	buffer_append_u32(out, 0); /* ftrace's own formats */
	buffer_append_u32(out, format_count);
}

/* A subsystem may be listed any number of times, so each format gets a list to itself. */
void tracing_data_add_format(struct buffer *out, const char *system, const char *format)
{
	append_string(out, system);
	buffer_append_u32(out, 1);
	append_file(out, format);
}

void tracing_data_end(struct buffer *out)
{
	buffer_append_u32(out, 0); /* kernel symbols */
	buffer_append_u32(out, 0); /* printk formats */
	buffer_append_u64(out, 0); /* task names */
}

/* The feature has a byte order of its own. */
static uint64_t take_number(struct cursor *body, size_t size, const struct tracing_data *data)
{
	const uint8_t *bytes = cursor_take(body, size, 1);
	uint64_t value = 0;

	for (size_t i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[data->big_endian ? i : size - 1 - i];
	return value;
}

static const char *take_string(struct cursor *body)
{
	return cursor_text(body, strnlen((const char *)body->next, body->left) + 1);
}

static bool take_formats(struct cursor *body, const char *system, struct tracing_data *data)
{
	for (uint64_t count = take_number(body, 4, data); count > 0 && !body->failed; count--) {
		struct tracing_format format = {.system = system,
		                                .size = take_number(body, 8, data)};

		format.text = cursor_take(body, format.size, 1);
		if (format.text && !array_push(&data->formats, format))
			return false;
	}
	return true;
}

bool tracing_data_parse(struct tracing_data *data, const uint8_t *bytes, size_t size,
                        struct error *err)
{
	struct cursor body = cursor_over(bytes, size);

	if (size < sizeof(magic) || memcmp(bytes, magic, sizeof(magic)) != 0)
		return error_set(err, "the tracing data has an unknown format");
	cursor_take(&body, sizeof(magic), 1);
	take_string(&body); /* the version: they differ only after the formats */
	data->big_endian = take_number(&body, 1, data) != 0;
	data->long_size = (uint8_t)take_number(&body, 1, data);
	cursor_u32(&body); /* the page size */
	for (int ring_header = 0; ring_header < 2; ring_header++) {
		take_string(&body);
		cursor_take(&body, take_number(&body, 8, data), 1);
	}
	if (!take_formats(&body, "ftrace", data))
		return error_no_memory(err);
	for (uint64_t count = take_number(&body, 4, data); count > 0 && !body.failed; count--)
		if (!take_formats(&body, take_string(&body), data))
			return error_no_memory(err);
	return !body.failed || error_set(err, "the tracing data is cut short");
}

void tracing_data_free(struct tracing_data *data)
{
	array_free(&data->formats);
}
