// SPDX-License-Identifier: GPL-2.0-only
#include "report/script/fields.h"

#include <string.h>

#include "base/macros.h"
#include "cli/arguments.h"

/* In the order of their bits. */
static const char *const names[] = {"comm",   "pid",   "tid",     "cpu",       "time",
                                    "period", "event", "trace",   "ip",        "sym",
                                    "symoff", "dso",   "brstack", "brstacksym"};

static bool take_word(struct script_choice *choice, const char *word, struct error *err)
{
	unsigned *set = word[0] == '+'   ? &choice->added
	                : word[0] == '-' ? &choice->removed
	                                 : &choice->listed;
	int index;

	if (!arguments_choice("-F", word + (set != &choice->listed), names, COUNT_OF(names), &index,
	                      err))
		return false;
	*set |= 1U << index;
	return true;
}

bool script_choice_parse(struct script_choice *choice, const char *text, struct error *err)
{
	do {
		const size_t length = strcspn(text, ",");
		char word[65] = {0};

		memcpy(word, text, MIN(length, sizeof(word) - 1));
		if (!take_word(choice, word, err))
			return false;
		text += length;
	} while (*text++ == ',');
	return true;
}

/* Some fields only describe another, and would print nothing without it. */
static unsigned with_needs(unsigned fields)
{
	if ((fields & SCRIPT_SYMOFF) && !(fields & SCRIPT_BRSTACKSYM))
		fields |= SCRIPT_SYM;
	if ((fields & SCRIPT_SYM) ||
	    ((fields & SCRIPT_DSO) && !(fields & (SCRIPT_BRSTACK | SCRIPT_BRSTACKSYM))))
		fields |= SCRIPT_IP;
	return fields;
}

unsigned script_choice_fields(const struct script_choice *choice, unsigned defaults)
{
	/* A line has room for one form of the stack, so adding the other replaces the default's. */
	if (defaults == SCRIPT_TEXT_FIELDS && (choice->added & SCRIPT_BRSTACKSYM))
		defaults &= ~(unsigned)SCRIPT_BRSTACK;
	return with_needs((choice->listed != 0 ? choice->listed : defaults) | choice->added) &
	       ~choice->removed;
}
