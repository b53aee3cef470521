/* SPDX-License-Identifier: GPL-2.0-only */
/* --engine. */
#ifndef BRREC_RECORD_ENGINE_CHOICE_H
#define BRREC_RECORD_ENGINE_CHOICE_H

#include "record/engine.h"

/*
 * Opens the engine that the options ask for. Under `auto` that is the hardware if it opens, else
 * look-ahead; `why_not_hardware` then holds the refusal, and otherwise has an empty cause.
 */
struct engine *engine_open_chosen(const struct engine_context *context,
                                  struct error *why_not_hardware, struct error *err);

#endif
