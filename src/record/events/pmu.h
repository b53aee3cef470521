/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUs that sysfs lists, and their files. */
#ifndef BRREC_RECORD_EVENTS_PMU_H
#define BRREC_RECORD_EVENTS_PMU_H

#include <linux/perf_event.h>

#include "base/array.h"
#include "record/events/cpus.h"

#define PMU_SYSFS_ROOT "/sys/bus/event_source/devices"

struct pmu {
	char name[64];
	char *path; /* of its folder */
	uint32_t type;
	bool is_core;  /* it counts what a CPU executes */
	bool has_cpus; /* it serves only `cpus`, as on a hybrid machine */
	struct cpus cpus;
};

/* Sorted by type. The items do not move once loaded. */
struct pmu_list {
	ARRAY(struct pmu) all;
};

/*
 * `root` is PMU_SYSFS_ROOT, or a tree like it. A missing root gives an empty list. After a failure
 * there is nothing to free.
 */
bool pmu_list_load(struct pmu_list *list, const char *root, struct error *err);
/* NULL if there is none. */
const struct pmu *pmu_list_find(const struct pmu_list *list, const char *name);
void pmu_list_free(struct pmu_list *list);

/* The first line of the PMU's file `folder`/`name`, such as caps/branches. False if unreadable. */
bool pmu_read(const struct pmu *pmu, const char *folder, const char *name, char *line,
              size_t capacity);
bool pmu_has(const struct pmu *pmu, const char *folder, const char *name);

/*
 * Stores `value` in the bits of `attr` that format/`term` names. The error of an unknown term lists
 * the known ones.
 */
bool pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
                  struct perf_event_attr *attr, struct error *err);

#endif
