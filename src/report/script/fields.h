/* SPDX-License-Identifier: GPL-2.0-only */
/* What `brrec script -F` can print. The names are perf's. */
#ifndef BRREC_REPORT_SCRIPT_FIELDS_H
#define BRREC_REPORT_SCRIPT_FIELDS_H

#include "base/error.h"

enum script_field {
	SCRIPT_COMM = 1 << 0,
	SCRIPT_PID = 1 << 1,
	SCRIPT_TID = 1 << 2,
	SCRIPT_CPU = 1 << 3,
	SCRIPT_TIME = 1 << 4,
	SCRIPT_PERIOD = 1 << 5,
	SCRIPT_EVENT = 1 << 6,
	SCRIPT_TRACE = 1 << 7,
	SCRIPT_IP = 1 << 8,
	SCRIPT_SYM = 1 << 9,
	SCRIPT_SYMOFF = 1 << 10,
	SCRIPT_DSO = 1 << 11,
	SCRIPT_BRSTACK = 1 << 12,
	SCRIPT_BRSTACKSYM = 1 << 13,

	SCRIPT_ALL_FIELDS = (1 << 14) - 1,
	SCRIPT_TEXT_FIELDS = SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME | SCRIPT_EVENT |
	                     SCRIPT_TRACE | SCRIPT_BRSTACK,
};

/* The sum of every -F. A zeroed one chooses the default. */
struct script_choice {
	unsigned listed;
	unsigned added;   /* +FIELD */
	unsigned removed; /* -FIELD */
};

/* Adds a comma-separated list to the choice. The error lists the valid names. */
bool script_choice_parse(struct script_choice *choice, const char *text, struct error *err);
unsigned script_choice_fields(const struct script_choice *choice, unsigned defaults);

#endif
