// SPDX-License-Identifier: GPL-2.0-only
/* brrec export. */
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/number.h"
#include "branch/filter.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "report/export/advice.h"
#include "report/export/folded.h"

#define NO_FORMAT (-1)

static const char *const format_names[] = {
	[EXPORT_BOLT] = "bolt",
	[EXPORT_LLVM] = "llvm",
	[EXPORT_AUTOFDO] = "autofdo",
	[EXPORT_FOLDED] = "folded",
};

struct settings {
	struct input_options input;
	int format;
	const char *binary;
	const char *output; /* NULL for standard output */
};

enum {
	KEY_OUTPUT = 'o',
	KEY_FORMAT = 0x200,
	KEY_BINARY,
};

static const struct argp_option options[] = {
	{NULL, 0, NULL, 0, "Choosing the output:", 1},
	{"format", KEY_FORMAT, "FORMAT", 0,
         "bolt (for perf2bolt), llvm (llvm-profgen), autofdo (create_gcov) or folded (flame "
         "graphs)",
         0},
	{"binary", KEY_BINARY, "PATH", 0,
         "The executable or library to be optimised (default: the program with the most branches)",
         0},
	{"output", KEY_OUTPUT, "FILE", 0, "Write to FILE, not to standard output", 0},
	{0},
};

static bool check_settings(const struct settings *settings, struct error *err)
{
	if (settings->format == NO_FORMAT)
		return error_set(err, "--format is needed: bolt, llvm, autofdo or folded");
	if (settings->format == EXPORT_FOLDED || settings->input.dsos.count == 0)
		return true;
	(void)error_set(err,
	                "--dso would drop the calls into the executable, which an optimiser needs");
	return error_fix(err, "Choose the executable with --binary.");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct settings *settings = state->input;
	struct error *err = settings->input.err;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &settings->input;
		return 0;
	case KEY_OUTPUT:
		settings->output = output_is_stdout(arg) ? NULL : arg;
		return 0;
	case KEY_BINARY:
		if (settings->binary) {
			(void)error_set(
				err, "--binary is given twice, but a profile is of one executable");
			return EINVAL;
		}
		settings->binary = arg;
		return 0;
	case KEY_FORMAT:
		return arguments_choice("--format", arg, format_names, COUNT_OF(format_names),
		                        &settings->format, err)
		               ? 0
		               : EINVAL;
	case ARGP_KEY_END:
		return check_settings(settings, err) ? 0 : EINVAL;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp export_argp = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){{.argp = &input_argp}, {0}},
	.args_doc = "--format FORMAT [FILE]...",
	.doc = "Write a profile for an optimiser or a flame graph, and tell the command to run "
	       "next.\v"
	       "Examples:\n"
	       "  brrec export --format bolt --binary app -o app.pa\n"
	       "  brrec export --format llvm --binary libapp.so -o libapp.raw host*.data\n"
	       "  brrec export --format folded | flamegraph.pl >flame.svg",
};

/* Where the next command will find the profile. */
static const char *profile_path(const struct settings *settings, char redirected[PATH_MAX])
{
	struct stat status;

	if (settings->output)
		return settings->output;
	if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
	    realpath("/proc/self/fd/1", redirected))
		return redirected;
	return "/dev/stdin";
}

static void tell_next(const struct settings *settings, const struct object *binary)
{
	char redirected[PATH_MAX];

	advice_tell_next((enum export_format)settings->format, profile_path(settings, redirected),
	                 binary, cli_notice);
}

static bool write_folded(const struct settings *settings, const struct folded *folded,
                         struct error *err)
{
	struct output output;

	if (!output_open(&output, settings->output, OUTPUT_RESULT, err))
		return false;
	folded_write(folded, output.stream);
	if (!output_finish(&output, err))
		return false;
	if (folded->of_pairs)
		cli_notice("exported %s call%s as caller;callee pairs; record with -j stack for "
		           "whole stacks",
		           number_grouped(folded->total).text, number_plural(folded->total));
	else
		cli_notice("exported %s call stack%s", number_grouped(folded->total).text,
		           number_plural(folded->total));
	tell_next(settings, NULL);
	return true;
}

static bool export_folded(const struct settings *settings, struct object_set *objects,
                          const struct object *binary, struct error *err)
{
	struct folded folded;
	const bool ok = folded_load(&folded, &settings->input, objects, binary, cli_warn, err) &&
	                write_folded(settings, &folded, err);

	folded_free(&folded);
	return ok;
}

static bool write_counts(const struct settings *settings, const struct subject *subject,
                         struct error *err)
{
	const enum export_format format = (enum export_format)settings->format;
	const char *binary = object_path(subject->object);
	struct output output;

	if (!output_spare(settings->output, binary, err) ||
	    !output_open(&output, settings->output, OUTPUT_RESULT, err))
		return false;
	if (!counts_write(subject, format, output.stream, err)) {
		output_abandon(&output);
		return false;
	}
	if (!output_finish(&output, err))
		return false;
	advice_check_binary(format, subject->object, cli_warn);
	cli_notice("exported %s branch%s of %s, from %s sample%s",
	           number_grouped(subject->branches).text, subject->branches == 1 ? "" : "es",
	           binary, number_grouped(subject->stacks).text, number_plural(subject->stacks));
	tell_next(settings, subject->object);
	return true;
}

static bool export_counts(const struct settings *settings, struct object_set *objects,
                          struct object *binary, struct error *err)
{
	const struct input_options *input = &settings->input;
	struct subject subject;

	if (!branch_filter_is_gapless(input->filter)) {
		(void)error_set(err,
		                "-j %s filters branches, but an optimiser needs every taken one",
		                branch_filter_name(input->filter).text);
		return error_fix(err, "Leave -j out.");
	}

	const bool ok = subject_load(&subject, input, objects, binary, cli_warn, err) &&
	                write_counts(settings, &subject, err);
	subject_free(&subject);
	return ok;
}

static bool export_from(const struct settings *settings, struct object_set *objects,
                        struct error *err)
{
	struct object *binary = NULL;

	if (settings->binary) {
		binary = object_set_add_file(objects, settings->binary, err);
		if (!binary)
			return error_prefix(err, "--binary");
	}
	return settings->format == EXPORT_FOLDED ? export_folded(settings, objects, binary, err)
	                                         : export_counts(settings, objects, binary, err);
}

static bool run(const struct settings *settings, struct error *err)
{
	if (!input_options_check_output(&settings->input, settings->output, err) ||
	    !output_spare(settings->output, settings->binary, err))
		return false;

	struct object_set *objects = object_set_new(settings->input.symfs, err);
	const bool done = objects && export_from(settings, objects, err);
	object_set_free(objects);
	return done;
}

int export_command(int argc, char **argv)
{
	struct error err;
	struct settings settings = {.input.err = &err, .format = NO_FORMAT};
	int status = STATUS_OK;

	if (!arguments_parse(&export_argp, argc, argv, &settings, &err))
		status = cli_fail(&err, STATUS_USAGE);
	else if (!run(&settings, &err))
		status = cli_fail(&err, STATUS_FAILED);
	input_options_free(&settings.input);
	return status;
}
