/* SPDX-License-Identifier: GPL-2.0-only */
/* What the two halves of planning share: plan.c chooses events, plan_filter.c their filter. */
#ifndef BRREC_RECORD_HARDWARE_PLANNER_H
#define BRREC_RECORD_HARDWARE_PLANNER_H

#include "record/hardware/plan.h"

struct planner {
	const struct machine *machine;
	const struct plan_request *request;
	const struct trial *trial;
	struct plan *plan;
};

/*
 * Tries an event with a filter, and returns 0 or the errno. It tries in user space alone, so that
 * what the PMU cannot do is not confused with what this user may not.
 */
int planner_try(const struct planner *planner, const struct event_spec *spec, uint64_t filter);

/* Gives the plan's branch events, each of which opens with `any`, one filter. */
bool planner_choose_filter(const struct planner *planner, struct error *err);

#endif
