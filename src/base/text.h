/* SPDX-License-Identifier: GPL-2.0-only */
/* Untrusted bytes as harmless text. */
#ifndef BRREC_BASE_TEXT_H
#define BRREC_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"

/*
 * Decodes the UTF-8 character that starts a non-empty string, and returns its length in bytes.
 * 0 if it is malformed, overlong or a surrogate.
 */
size_t text_decode_utf8(const char *text, uint32_t *code_point);

/*
 * Appends `text` with \xNN for each byte that is not UTF-8 or belongs to a character that a
 * terminal acts on: controls, line separators and direction overrides. The result is valid UTF-8 on
 * one line. A NUL follows it, but is not counted in the size.
 */
void text_escape(struct buffer *out, const char *text);
/* The same, written to a stream. A failure shows in ferror(). */
void text_write_escaped(FILE *out, const char *text);

/* What follows the last slash; a pointer into `path`. */
const char *text_base_name(const char *path);

#endif
