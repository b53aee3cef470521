// SPDX-License-Identifier: GPL-2.0-only
#include "report/tracepoints/fields.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "cli/json.h"

/* One field's bytes, which lie within the payload; NULL if they would not. */
struct value {
	const struct tracepoint_field *field;
	bool big_endian;
	const uint8_t *bytes;
	size_t size;
};

static uint64_t read_unsigned(const uint8_t *bytes, size_t size, bool big_endian)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[big_endian ? i : size - 1 - i];
	return number;
}

static struct value find_value(const struct tracepoint_format *format,
                               const struct tracepoint_field *field, const uint8_t *payload,
                               size_t payload_size)
{
	struct value value = {.field = field, .big_endian = format->big_endian};
	uint64_t offset = field->offset;
	uint64_t size = field->size;

	if (!payload || offset + size > payload_size)
		return value;
	if (field->place == FIELD_TO_END) {
		size = payload_size - offset;
	} else if (field->place != FIELD_FIXED) {
		if (size != sizeof(uint32_t))
			return value;

		const uint64_t word = read_unsigned(payload + offset, size, format->big_endian);
		offset = (word & UINT16_MAX) + (field->place == FIELD_RELATIVE ? offset + size : 0);
		size = word >> 16;
		if (offset + size > payload_size)
			return value;
	}
	value.bytes = payload + offset;
	value.size = size;
	return value;
}

static size_t item_count(const struct value *value)
{
	return value->size / value->field->item_size;
}

static uint64_t unsigned_item(const struct value *value, size_t index)
{
	const size_t size = value->field->item_size;

	return read_unsigned(value->bytes + index * size, size, value->big_endian);
}

static int64_t signed_item(const struct value *value, size_t index)
{
	const size_t spare_bits = (64 - 8 * value->field->item_size) % 64;

	return (int64_t)(unsigned_item(value, index) << spare_bits) >> spare_bits;
}

/* Up to the first NUL, if there is one. To be freed. */
static char *copy_text(const struct value *value)
{
	return strndup((const char *)value->bytes, value->size);
}

static void append_item(struct buffer *out, const struct value *value, size_t index)
{
	if (value->field->is_hex)
		buffer_printf(out, "0x%" PRIx64, unsigned_item(value, index));
	else if (value->field->is_signed)
		buffer_printf(out, "%" PRId64, signed_item(value, index));
	else
		buffer_printf(out, "%" PRIu64, unsigned_item(value, index));
}

static void append_value(struct buffer *out, const struct value *value)
{
	if (!value->bytes) {
		buffer_printf(out, "?");
	} else if (value->field->is_text) {
		char *text = copy_text(value);

		out->failed |= !text;
		text_escape(out, text ? text : "");
		free(text);
	} else if (value->field->is_array) {
		buffer_printf(out, "[");
		for (size_t i = 0; i < item_count(value); i++) {
			buffer_printf(out, "%s", i > 0 ? "," : "");
			append_item(out, value, i);
		}
		buffer_printf(out, "]");
	} else {
		append_item(out, value, 0);
	}
}

void tracepoint_fields_text(struct buffer *out, const struct tracepoint_format *format,
                            const uint8_t *payload, size_t size)
{
	array_for_each(field, &format->fields) {
		const struct value value = find_value(format, field, payload, size);

		buffer_printf(out, "%s%s=", field > format->fields.items ? " " : "", field->name);
		append_value(out, &value);
	}
}

static json_t *item_json(const struct value *value, size_t index)
{
	const uint64_t number = unsigned_item(value, index);

	if (value->field->is_signed && !value->field->is_address)
		return json_integer(signed_item(value, index));
	if (value->field->is_address || number > INT64_MAX)
		return cli_json_address(number);
	return cli_json_count(number);
}

static json_t *value_json(const struct value *value)
{
	json_t *json;

	if (!value->bytes)
		return json_null();
	if (value->field->is_text) {
		char *text = copy_text(value);

		json = text ? cli_json_text(text) : NULL;
		free(text);
		return json;
	}
	if (!value->field->is_array)
		return item_json(value, 0);
	json = json_array();
	for (size_t i = 0; i < item_count(value); i++)
		cli_json_append(&json, item_json(value, i));
	return json;
}

json_t *tracepoint_fields_json(const struct tracepoint_format *format, const uint8_t *payload,
                               size_t size)
{
	json_t *fields = json_object();

	array_for_each(field, &format->fields) {
		const struct value value = find_value(format, field, payload, size);

		cli_json_set(&fields, field->name, value_json(&value));
	}
	return fields;
}
