/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A growable run of bytes. A zeroed one is empty.
 *
 * When memory runs out, `failed` is set and later appends do nothing, so a caller appends freely
 * and checks once, before it uses the bytes. Integers are appended in the host's byte order.
 */
#ifndef BRREC_BASE_BUFFER_H
#define BRREC_BASE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct buffer {
	uint8_t *bytes;
	size_t size;
	size_t capacity;
	bool failed;
};

/* Adds `size` bytes for the caller to fill, and returns them. NULL once failed. */
void *buffer_extend(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_append_zeros(struct buffer *buffer, size_t size);
void buffer_append_u32(struct buffer *buffer, uint32_t value);
void buffer_append_u64(struct buffer *buffer, uint64_t value);
/* Appends `text`, its NUL, and zeros up to a multiple of `unit` bytes. */
void buffer_append_padded(struct buffer *buffer, const char *text, size_t unit);
/* Appends text. A NUL follows it, but is not counted in `size`. */
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* False, with ENOMEM, if an append has failed. */
bool buffer_check(const struct buffer *buffer, struct error *err);
/* Frees the bytes and leaves the buffer as new. */
void buffer_free(struct buffer *buffer);

#endif
