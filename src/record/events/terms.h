/* SPDX-License-Identifier: GPL-2.0-only */
/* What stands between an event's slashes. */
#ifndef BRREC_RECORD_EVENTS_TERMS_H
#define BRREC_RECORD_EVENTS_TERMS_H

#include "record/events/spec.h"

/*
 * Applies a comma-separated list to `spec`, later terms over earlier ones, and cuts `terms` up.
 * Without a PMU in `spec` only period=, freq= and name= are known.
 */
bool event_terms_apply(struct event_spec *spec, char *terms, struct error *err);

/* Applies the terms of the PMU's events/`alias`. */
bool event_terms_apply_alias(struct event_spec *spec, const char *alias, struct error *err);

#endif
