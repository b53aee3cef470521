// SPDX-License-Identifier: GPL-2.0-only
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/macros.h"

void *buffer_extend(struct buffer *buffer, size_t size)
{
	size_t total;

	if (buffer->failed || __builtin_add_overflow(buffer->size, size, &total) ||
	    ((total > buffer->capacity || !buffer->bytes) &&
	     !array_grow(&buffer->bytes, &buffer->capacity, total, 1))) {
		buffer->failed = true;
		return NULL;
	}
	buffer->size = total;
	return buffer->bytes + total - size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	void *room = buffer_extend(buffer, size);

	if (room && size > 0)
		memcpy(room, bytes, size);
}

void buffer_append_zeros(struct buffer *buffer, size_t size)
{
	void *room = buffer_extend(buffer, size);

	if (room)
		memset(room, 0, size);
}

void buffer_append_u32(struct buffer *buffer, uint32_t value)
{
	buffer_append(buffer, &value, sizeof(value));
}

void buffer_append_u64(struct buffer *buffer, uint64_t value)
{
	buffer_append(buffer, &value, sizeof(value));
}

void buffer_append_padded(struct buffer *buffer, const char *text, size_t unit)
{
	const size_t length = strlen(text);

	buffer_append(buffer, text, length);
	buffer_append_zeros(buffer, ROUND_UP(length + 1, unit) - length);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length < 0)
		buffer->failed = true;

	char *room = buffer_extend(buffer, (size_t)length + 1);
	if (!room)
		return;
	va_start(args, format);
	vsnprintf(room, (size_t)length + 1, format, args);
	va_end(args);
	buffer->size--;
}

bool buffer_check(const struct buffer *buffer, struct error *err)
{
	return !buffer->failed || error_no_memory(err);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){0};
}
