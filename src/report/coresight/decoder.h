/* SPDX-License-Identifier: GPL-2.0-only */
/* One OpenCSD decode tree: for the frames of one sink, or the unformatted trace of one CPU. */
#ifndef BRREC_REPORT_CORESIGHT_DECODER_H
#define BRREC_REPORT_CORESIGHT_DECODER_H

#include "perfdata/coresight_info.h"
#include "report/coresight/ring.h"
#include "report/coresight/yield.h"

struct trace_decoder;

/* `yield` is borrowed. */
struct trace_decoder *trace_decoder_new(bool framed, struct trace_yield *yield, struct error *err);
/*
 * Adds a unit, which is borrowed; just one for unformatted trace. One whose trace ID is invalid or
 * taken is left out, since no frame can be its own.
 */
bool trace_decoder_add_unit(struct trace_decoder *decoder, const struct coresight_unit *unit,
                            struct error *err);
/* Comes after the last unit: OpenCSD gives its output only to those that it has by then. */
bool trace_decoder_complete(struct trace_decoder *decoder, struct error *err);

/* The stretch's bytes are borrowed until it is decoded. */
void trace_decoder_begin(struct trace_decoder *decoder, const struct trace_stretch *stretch);
/* Decodes a little, so that few stacks wait at any time. False once the stretch is done. */
bool trace_decoder_step(struct trace_decoder *decoder);

/* Takes NULL. */
void trace_decoder_free(struct trace_decoder *decoder);

#endif
