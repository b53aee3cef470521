// SPDX-License-Identifier: GPL-2.0-only
#include "record/events/terms.h"

#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "record/events/generic.h"

static bool set_text(char *field, size_t capacity, const char *what, const char *text,
                     struct error *err)
{
	return (text[0] != '\0' && memccpy(field, text, '\0', capacity)) ||
	       error_set(err, "%s takes 1 to %zu characters", what, capacity - 1);
}

static bool set_rate(struct event_spec *spec, const char *term, uint64_t value, struct error *err)
{
	if (value == 0 || value > INT64_MAX)
		return error_set(err, "%s= takes a number from 1 to 2^63 - 1", term);
	spec->attr.freq = strcmp(term, "freq") == 0;
	spec->attr.sample_period = value;
	return true;
}

/* TERM=VALUE, or TERM for TERM=1. */
static bool apply_setting(struct event_spec *spec, char *setting, struct error *err)
{
	const char *term = strsep(&setting, "=");
	uint64_t value = 1;

	if (strcmp(term, "name") == 0)
		return set_text(spec->name, sizeof(spec->name), "name=", setting ? setting : "",
		                err);
	if (setting && !number_parse(setting, &value))
		return error_set(err, "%.64s= takes a number, not '%.64s'", term, setting);
	if (strcmp(term, "period") == 0 || strcmp(term, "freq") == 0)
		return set_rate(spec, term, setting ? value : 0, err);
	if (spec->pmu)
		return pmu_set_term(spec->pmu, term, value, &spec->attr, err);
	error_set(err, "the term '%.64s' needs a PMU", term);
	return error_fix(err, "Write it as PMU/TERM=VALUE/, such as cpu/event=0xc4/.");
}

bool event_terms_apply_alias(struct event_spec *spec, const char *alias, struct error *err)
{
	char line[512];
	char *rest = line;

	if (!pmu_read(spec->pmu, "events", alias, line, sizeof(line)))
		return error_errno(err, "cannot read %s/events/%s", spec->pmu->path, alias);
	/* "TERM=?" leaves the value to the user. */
	for (char *setting; (setting = strsep(&rest, ","));)
		if (!strchr(setting, '?') && !apply_setting(spec, setting, err))
			return false;
	return true;
}

/* rNNN or a generic hardware name, between a PMU's slashes. */
static bool apply_generic(struct event_spec *spec, const char *name)
{
	struct perf_event_attr generic = {0};

	if (!generic_event_find(name, &generic))
		return false;
	if (generic.type != PERF_TYPE_RAW) {
		if (!spec->pmu->is_core || generic.type == PERF_TYPE_SOFTWARE)
			return false;
		spec->attr.type = generic.type;
	}
	spec->attr.config = generic.config;
	return true;
}

static bool apply_term(struct event_spec *spec, char *term, struct error *err)
{
	if (term[0] == '\0')
		return error_set(err, "a term is empty");
	if (!spec->pmu || strchr(term, '='))
		return apply_setting(spec, term, err);
	if (term[0] == '@' && !spec->pmu->is_core)
		return set_text(spec->sink, sizeof(spec->sink), "@SINK", term + 1, err);
	if (pmu_has(spec->pmu, "format", term))
		return apply_setting(spec, term, err);
	if (pmu_has(spec->pmu, "events", term))
		return event_terms_apply_alias(spec, term, err);
	return apply_generic(spec, term) || apply_setting(spec, term, err);
}

bool event_terms_apply(struct event_spec *spec, char *terms, struct error *err)
{
	if (terms[0] == '\0')
		return true;
	for (char *term; (term = strsep(&terms, ","));)
		if (!apply_term(spec, term, err))
			return false;
	return true;
}
