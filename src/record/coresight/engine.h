/* SPDX-License-Identifier: GPL-2.0-only */
/* The engine behind -e cs_etm/.../: it copies each CPU's trace, and leaves decoding to readers. */
#ifndef BRREC_RECORD_CORESIGHT_ENGINE_H
#define BRREC_RECORD_CORESIGHT_ENGINE_H

#include "record/engine.h"

/* Whether an argument of -e names the cs_etm PMU, even on a machine that has none. */
bool coresight_is_requested(const struct record_options *options);

struct engine *coresight_engine_open(const struct engine_context *context, struct error *err);

#endif
