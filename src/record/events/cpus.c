// SPDX-License-Identifier: GPL-2.0-only
#include "record/events/cpus.h"

#include <ctype.h>

#include "base/file.h"

#define ONLINE_PATH "/sys/devices/system/cpu/online"

static bool take_cpu(const char **text, unsigned *cpu)
{
	if (!isdigit((unsigned char)**text))
		return false;
	for (*cpu = 0; isdigit((unsigned char)**text) && *cpu < CPUS_MAX; (*text)++)
		*cpu = *cpu * 10 + (unsigned)(**text - '0');
	return *cpu < CPUS_MAX;
}

static bool take_range(const char **text, struct cpus *cpus)
{
	unsigned first;
	unsigned last;

	if (!take_cpu(text, &first))
		return false;
	last = first;
	if (**text == '-') {
		(*text)++;
		if (!take_cpu(text, &last) || last < first)
			return false;
	}
	for (unsigned cpu = first; cpu <= last; cpu++)
		cpus_add(cpus, cpu);
	return true;
}

bool cpus_parse(struct cpus *cpus, const char *text)
{
	*cpus = (struct cpus){0};
	if (*text == '\0')
		return true;
	while (take_range(&text, cpus)) {
		if (*text != ',')
			return *text == '\0';
		text++;
	}
	return false;
}

bool cpus_read(struct cpus *cpus, const char *path)
{
	char line[4096];

	if (!file_read_line(path, line, sizeof(line)))
		return false;
	errno = EINVAL;
	return cpus_parse(cpus, line);
}

bool cpus_online(struct cpus *cpus, struct error *err)
{
	if (cpus_read(cpus, ONLINE_PATH))
		return true;
	error_errno(err, "cannot read " ONLINE_PATH);
	return error_fix(err, "If sysfs is not mounted:  mount -t sysfs sysfs /sys");
}

void cpus_add(struct cpus *cpus, unsigned cpu)
{
	cpus->bits[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool cpus_has(const struct cpus *cpus, int cpu)
{
	return cpu >= 0 && cpu < CPUS_MAX && (cpus->bits[cpu / 64] >> cpu % 64 & 1);
}

int cpus_next(const struct cpus *cpus, int cpu)
{
	for (cpu++; cpu < CPUS_MAX; cpu = (cpu | 63) + 1) {
		const uint64_t rest = cpus->bits[cpu / 64] >> cpu % 64;

		if (rest != 0)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}
