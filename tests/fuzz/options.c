// SPDX-License-Identifier: GPL-2.0-only
/* Any words, one a line, as the options of record and of the reading commands, and as -j, -e, -F.
 */
#include "record/options.h"

#include <string.h>

#include "base/macros.h"
#include "branch/filter.h"
#include "cli/arguments.h"
#include "record/events/spec.h"
#include "report/input/options.h"
#include "report/script/fields.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* --help and --usage end the program, as they should. */
static bool may_ask_for_help(const char *word)
{
	if (strncmp(word, "--", 2) == 0)
		return word[2] == 'h' || word[2] == 'u' || word[2] == '=';
	return word[0] == '-' && strchr(word, 'h');
}

static void check_refusal(bool accepted, const struct error *err)
{
	if (!accepted && err->cause[0] == '\0')
		abort();
}

/* A filter's name must parse back to the same filter. */
static void try_filter(const char *word)
{
	struct error err = {0};
	uint64_t filter;
	uint64_t again;

	if (!branch_filter_parse(word, &filter, &err))
		check_refusal(false, &err);
	else if (!branch_filter_parse(branch_filter_name(filter).text, &again, &err) ||
	         again != filter)
		abort();
}

static void try_events(const char *word)
{
	static struct pmu_list pmus;
	static bool loaded;
	const char *root = getenv("FUZZ_PMUS");
	struct event_list events = {0};
	struct error err = {0};

	if (!loaded && !pmu_list_load(&pmus, root ? root : PMU_SYSFS_ROOT, &err))
		abort();
	loaded = true;
	check_refusal(event_list_parse(&events, word, &pmus, &err), &err);
	event_list_free(&events);
}

static void try_fields(const char *word)
{
	struct error err = {0};

	check_refusal(script_choice_parse(&(struct script_choice){0}, word, &err), &err);
}

static void try_command_lines(int argc, char **argv)
{
	struct error err = {0};
	struct input_options input = {.err = &err};
	struct record_options record;

	check_refusal(record_options_parse(&record, argc, argv, &err), &err);
	record_options_free(&record);
	check_refusal(arguments_parse(&input_argp, argc, argv, &input, &err), &err);
	input_options_free(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char name[] = "brrec";
	char *text = strndup((const char *)data, size);
	char *argv[32] = {name};
	int argc = 1;

	for (char *rest = text; rest && argc < (int)COUNT_OF(argv) - 1;) {
		char *word = strsep(&rest, "\n");

		try_filter(word);
		try_events(word);
		try_fields(word);
		if (!may_ask_for_help(word))
			argv[argc++] = word;
	}
	try_command_lines(argc, argv);
	free(text);
	return 0;
}
