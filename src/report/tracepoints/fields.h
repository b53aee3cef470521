/* SPDX-License-Identifier: GPL-2.0-only */
/* Shows the fields of a tracepoint's payload. One that lies outside it is "?", or null. */
#ifndef BRREC_REPORT_TRACEPOINTS_FIELDS_H
#define BRREC_REPORT_TRACEPOINTS_FIELDS_H

#include <jansson.h>

#include "report/tracepoints/formats.h"

/* Appends "name=value name=value", harmless on a terminal. */
void tracepoint_fields_text(struct buffer *out, const struct tracepoint_format *format,
                            const uint8_t *payload, size_t size);

/*
 * An object of the fields; NULL when memory runs out. Addresses, and numbers from 2^63 on, are
 * strings such as "0x1189".
 */
json_t *tracepoint_fields_json(const struct tracepoint_format *format, const uint8_t *payload,
                               size_t size);

#endif
