/* SPDX-License-Identifier: GPL-2.0-only */
/* The TRACING_DATA feature: the format files that say what a tracepoint's payload holds. */
#ifndef BRREC_PERFDATA_TRACING_DATA_H
#define BRREC_PERFDATA_TRACING_DATA_H

#include "base/array.h"
#include "base/buffer.h"

/*
 * To write it: begin, add `format_count` formats, end. The texts are those of tracefs. Kernel
 * symbols, printk formats and other tasks' names are left out: they would only leak.
 */
void tracing_data_begin(struct buffer *out, const char *header_page, const char *header_event,
                        uint32_t format_count);
void tracing_data_add_format(struct buffer *out, const char *system, const char *format);
void tracing_data_end(struct buffer *out);

/* Points into the bytes that were parsed. */
struct tracing_format {
	const char *system;
	const char *text; /* not terminated */
	size_t size;
};

struct tracing_data {
	bool big_endian; /* of the payloads too */
	uint8_t long_size;
	ARRAY(struct tracing_format) formats;
};

/* `data` starts zeroed, and must be freed either way: on failure it has the formats so far. */
bool tracing_data_parse(struct tracing_data *data, const uint8_t *bytes, size_t size,
                        struct error *err);
void tracing_data_free(struct tracing_data *data);

#endif
