// SPDX-License-Identifier: GPL-2.0-only
/* brrec probe */
#include "base/macros.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "record/probe/findings.h"

enum {
	KEY_FORMAT = 256,
};

enum probe_format {
	FORMAT_TEXT,
	FORMAT_JSON,
};

struct probe_options {
	int format;
	struct error *err;
};

static const struct argp_option option_table[] = {
	{"format", KEY_FORMAT, "FORMAT", 0, "text (the default) or json", 0},
	{0},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const formats[] = {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json"};
	struct probe_options *options = state->input;

	switch (key) {
	case KEY_FORMAT:
		return arguments_choice("--format", arg, formats, COUNT_OF(formats),
		                        &options->format, options->err)
		               ? 0
		               : EINVAL;
	case ARGP_KEY_ARG:
		error_set(options->err, "probe takes no argument, but got '%.64s'", arg);
		return EINVAL;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = option_table,
	.parser = parse_option,
	.doc = "Tell what this machine can record for this user, why not, and what would help.\v"
	       "Example:\n"
	       "  brrec probe --format json | jq -r .engine",
};

static bool print_findings(const struct findings *findings, int format, struct error *err)
{
	struct output output;

	if (!output_open(&output, NULL, OUTPUT_RESULT, err))
		return false;
	if (format == FORMAT_TEXT) {
		findings_print_text(findings, output.stream);
	} else if (!findings_print_json(findings, output.stream, err)) {
		output_abandon(&output);
		return false;
	}
	return output_finish(&output, err);
}

int probe_command(int argc, char **argv)
{
	struct error err;
	struct probe_options options = {.err = &err};
	struct findings findings;

	if (!arguments_parse(&parser, argc, argv, &options, &err))
		return cli_fail(&err, STATUS_USAGE);

	const bool printed =
		findings_gather(&findings, &err) && print_findings(&findings, options.format, &err);
	findings_free(&findings);
	return printed ? STATUS_OK : cli_fail(&err, STATUS_FAILED);
}
