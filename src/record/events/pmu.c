// SPDX-License-Identifier: GPL-2.0-only
#include "record/events/pmu.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/number.h"

static bool make_path(const struct pmu *pmu, const char *folder, const char *name,
                      char path[PATH_MAX])
{
	const int length = snprintf(path, PATH_MAX, "%s/%s/%s", pmu->path, folder, name);

	return name[0] != '\0' && name[0] != '.' && !strchr(name, '/') && length < PATH_MAX;
}

bool pmu_read(const struct pmu *pmu, const char *folder, const char *name, char *line,
              size_t capacity)
{
	char path[PATH_MAX];

	return make_path(pmu, folder, name, path) && file_read_line(path, line, capacity);
}

bool pmu_has(const struct pmu *pmu, const char *folder, const char *name)
{
	char path[PATH_MAX];

	return make_path(pmu, folder, name, path) && access(path, F_OK) == 0;
}

/* False for a folder that is no PMU. */
static bool read_identity(struct pmu *pmu)
{
	char path[PATH_MAX];
	char line[32];
	uint64_t type;

	if (!pmu_read(pmu, ".", "type", line, sizeof(line)) || !number_parse(line, &type) ||
	    type > UINT32_MAX)
		return false;
	pmu->type = (uint32_t)type;
	pmu->has_cpus = make_path(pmu, ".", "cpus", path) && cpus_read(&pmu->cpus, path);
	pmu->is_core = pmu->has_cpus || strcmp(pmu->name, "cpu") == 0;
	if (!pmu->is_core)
		pmu->has_cpus = make_path(pmu, ".", "cpumask", path) && cpus_read(&pmu->cpus, path);
	return true;
}

static bool add_pmu(struct pmu_list *list, const char *root, const char *name, struct error *err)
{
	struct pmu pmu = {0};

	if (name[0] == '.' || !memccpy(pmu.name, name, '\0', sizeof(pmu.name)))
		return true;
	if (asprintf(&pmu.path, "%s/%s", root, name) < 0)
		return error_no_memory(err);

	const bool is_pmu = read_identity(&pmu);
	if (is_pmu && array_push(&list->all, pmu))
		return true;
	free(pmu.path);
	return !is_pmu || error_no_memory(err);
}

static int compare_types(const void *a, const void *b)
{
	return COMPARE(((const struct pmu *)a)->type, ((const struct pmu *)b)->type);
}

bool pmu_list_load(struct pmu_list *list, const char *root, struct error *err)
{
	DIR *folder = opendir(root);
	bool loaded = true;

	*list = (struct pmu_list){0};
	if (!folder)
		return errno == ENOENT || error_errno(err, "cannot read %s", root);
	for (const struct dirent *entry; loaded && (entry = readdir(folder));)
		loaded = add_pmu(list, root, entry->d_name, err);
	closedir(folder);
	if (!loaded)
		pmu_list_free(list);
	array_sort(&list->all, compare_types);
	return loaded;
}

const struct pmu *pmu_list_find(const struct pmu_list *list, const char *name)
{
	array_for_each(pmu, &list->all)
		if (strcmp(pmu->name, name) == 0)
			return pmu;
	return NULL;
}

void pmu_list_free(struct pmu_list *list)
{
	array_for_each(pmu, &list->all)
		free(pmu->path);
	array_free(&list->all);
}

/* libperf 6.1 copies an attr that ends before config3. */
static __u64 *config_named(struct perf_event_attr *attr, const char *name)
{
	if (strcmp(name, "config") == 0)
		return &attr->config;
	if (strcmp(name, "config1") == 0)
		return &attr->config1;
	return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

static bool refuse_term(const struct pmu *pmu, const char *term, struct error *err)
{
	struct buffer known = {0};
	struct dirent **entries = NULL;
	char path[PATH_MAX];
	const int count =
		make_path(pmu, ".", "format", path) ? scandir(path, &entries, NULL, alphasort) : 0;

	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			buffer_printf(&known, "%s, ", entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	buffer_printf(&known, "config, config1, config2, period, freq, name");
	error_set(err, "%s has no term or event '%.64s'", pmu->name, term);
	if (!known.failed)
		error_fix(err, "Terms: %s\nEvents: ls %s/events", (char *)known.bytes, pmu->path);
	buffer_free(&known);
	return false;
}

/* Spreads `value` over `bits`, from the lowest up. False if it does not fit. */
static bool deposit(__u64 *config, const struct cpus *bits, uint64_t value)
{
	cpus_for_each(bit, bits) {
		*config = (*config & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return value == 0;
}

bool pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
                  struct perf_event_attr *attr, struct error *err)
{
	char format[256];
	struct cpus bits; /* "config:0-7,32-35" lists its bits as sysfs lists CPUs */
	__u64 *config = config_named(attr, term);

	if (config) {
		*config = value;
		return true;
	}
	if (!pmu_read(pmu, "format", term, format, sizeof(format)))
		return refuse_term(pmu, term, err);

	char *ranges = format;
	config = config_named(attr, strsep(&ranges, ":"));
	if (!ranges || !cpus_parse(&bits, ranges) || cpus_next(&bits, 63) >= 0)
		return error_set(err, "%s/format/%s is malformed", pmu->path, term);
	if (!config)
		return value == 0 ||
		       error_set(err, "%s's term '%s' lies in %s, which brrec cannot set",
		                 pmu->name, term, format);
	return deposit(config, &bits, value) ||
	       error_set(err, "0x%" PRIx64 " does not fit %s's term '%s', bits %s", value,
	                 pmu->name, term, ranges);
}
