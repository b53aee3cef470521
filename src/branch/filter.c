// SPDX-License-Identifier: GPL-2.0-only
#include "branch/filter.h"

#include <string.h>

#include "base/macros.h"

/* In the order in which they are printed. */
static const struct {
	uint64_t bit;
	const char *name;
	const char *kernel_name;
} filters[] = {
	{FILTER_ANY, "any", "any"},
	{FILTER_ANY_CALL, "any_call", "any_call"},
	{FILTER_CALL, "call", "call"},
	{FILTER_IND_CALL, "ind_call", "ind_call"},
	{FILTER_IND_JUMP, "ind_jmp", "ind_jump"},
	{FILTER_ANY_RETURN, "any_ret", "any_return"},
	{FILTER_COND, "cond", "cond"},
	{FILTER_CALL_STACK, "stack", "call_stack"},
	{FILTER_ABORT_TX, "abort_tx", "abort_tx"},
	{FILTER_IN_TX, "in_tx", "in_tx"},
	{FILTER_NO_TX, "no_tx", "no_tx"},
	{FILTER_USER, "u", "user"},
	{FILTER_KERNEL, "k", "kernel"},
	{FILTER_HV, "hv", "hv"},
	{FILTER_NO_FLAGS, "no_flags", "no_flags"},
	{FILTER_NO_CYCLES, "no_cycles", "no_cycles"},
	{FILTER_SAVE_TYPE, "save_type", "type_save"},
	{FILTER_HW_INDEX, "hw_index", "hw_index"},
	{FILTER_SAVE_PRIV, "priv", "priv_save"},
	{FILTER_COUNTERS, "counter", "counters"},
};

/* Which filters, besides `any`, match each type. Entries into the kernel count as calls. */
static const uint64_t filters_matching[BRANCH_TYPE_COUNT] = {
	[BRANCH_COND] = FILTER_COND,
	[BRANCH_IND] = FILTER_IND_JUMP,
	[BRANCH_CALL] = FILTER_ANY_CALL | FILTER_CALL,
	[BRANCH_IND_CALL] = FILTER_ANY_CALL | FILTER_IND_CALL,
	[BRANCH_RET] = FILTER_ANY_RETURN,
	[BRANCH_SYSCALL] = FILTER_ANY_CALL,
	[BRANCH_SYSRET] = FILTER_ANY_RETURN,
	[BRANCH_COND_CALL] = FILTER_ANY_CALL | FILTER_CALL | FILTER_COND,
	[BRANCH_COND_RET] = FILTER_ANY_RETURN | FILTER_COND,
	[BRANCH_ERET] = FILTER_ANY_RETURN,
	[BRANCH_IRQ] = FILTER_ANY_CALL,
	[BRANCH_SERROR] = FILTER_ANY_CALL,
	[BRANCH_FAULT_ALGN] = FILTER_ANY_CALL,
	[BRANCH_FAULT_DATA] = FILTER_ANY_CALL,
	[BRANCH_FAULT_INST] = FILTER_ANY_CALL,
};

static bool is_named(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

static uint64_t bit_named(const char *word, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		if (is_named(word, length, filters[i].name) ||
		    is_named(word, length, filters[i].kernel_name))
			return filters[i].bit;
	return 0;
}

static bool refuse_name(const char *word, size_t length, struct error *err)
{
	error_set(err, "unknown branch filter '%.*s'", (int)MIN(length, 64), word);
	return error_fix(err, "Branches:   %s\nPrivileges: %s\nDetails:    %s",
	                 branch_filter_name(~(FILTER_PRIVILEGES | FILTER_DETAILS)).text,
	                 branch_filter_name(FILTER_PRIVILEGES).text,
	                 branch_filter_name(FILTER_DETAILS).text);
}

uint64_t branch_filter_complete(uint64_t filter)
{
	const uint64_t choosing = FILTER_TYPES | FILTER_CALL_STACK | FILTER_ABORT_TX;

	return filter & choosing ? filter : filter | FILTER_ANY;
}

bool branch_filter_parse(const char *text, uint64_t *filter, struct error *err)
{
	uint64_t bits = 0;

	do {
		const size_t length = strcspn(text, ",");
		const uint64_t bit = bit_named(text, length);

		if (bit == 0)
			return refuse_name(text, length, err);
		bits |= bit;
		text += length;
	} while (*text++ == ',');

	*filter = branch_filter_complete(bits);
	return true;
}

struct branch_filter_text branch_filter_name(uint64_t filter)
{
	struct branch_filter_text name = {0};
	char *end = name.text;

	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		if (!(filter & filters[i].bit))
			continue;
		if (end != name.text)
			*end++ = ',';
		end = stpcpy(end, filters[i].name);
	}
	return name;
}

bool branch_filter_admits(uint64_t filter, enum branch_type type)
{
	if (filter & FILTER_CALL_STACK)
		filter |= FILTER_CALL | FILTER_IND_CALL;
	return !(filter & FILTER_TYPES) || (filter & (FILTER_ANY | filters_matching[type]));
}

bool branch_filter_is_gapless(uint64_t filter)
{
	return !(filter & (FILTER_CALL_STACK | FILTER_TRANSACTIONS)) &&
	       branch_filter_admits(filter, BRANCH_UNCOND);
}
