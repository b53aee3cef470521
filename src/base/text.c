// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <string.h>

size_t text_decode_utf8(const char *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const uint8_t *bytes = (const uint8_t *)text;

	*code_point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*code_point = code;
	return length;
}

static bool acts_on_terminal(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x061c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* How many bytes at the start of `text` need no escape. */
static size_t harmless_length(const char *text)
{
	size_t total = 0;

	for (;;) {
		uint32_t code;
		const size_t length = text_decode_utf8(text + total, &code);

		if (length == 0 || acts_on_terminal(code))
			return total;
		total += length;
	}
}

void text_escape(struct buffer *out, const char *text)
{
	for (;;) {
		const size_t length = harmless_length(text);

		buffer_append(out, text, length);
		if (text[length] == '\0')
			break;
		buffer_printf(out, "\\x%02x", (uint8_t)text[length]);
		text += length + 1;
	}
	buffer_append_zeros(out, 1);
	if (!out->failed)
		out->size--;
}

void text_write_escaped(FILE *out, const char *text)
{
	for (;;) {
		const size_t length = harmless_length(text);

		fwrite(text, 1, length, out);
		if (text[length] == '\0')
			break;
		fprintf(out, "\\x%02x", (uint8_t)text[length]);
		text += length + 1;
	}
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
