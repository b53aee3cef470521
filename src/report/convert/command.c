// SPDX-License-Identifier: GPL-2.0-only
/* brrec convert. */
#include "base/number.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "report/convert/copy.h"

struct settings {
	struct error *err;
	const char *input; /* NULL for the default */
	const char *output;
	int level;
	bool quiet;
};

static const struct argp_option options[] = {
	{"input", 'i', "FILE", 0,
         "Read FILE; - is standard input (default: a pipe on standard input, else brrec.data)", 0},
	{"output", 'o', "FILE", 0, "Write FILE; - is standard output, in pipe mode", 0},
	{"compression-level", 'z', "LEVEL", OPTION_ARG_OPTIONAL,
         "Compress at this zstd level, 1 to 22 (default 3); -z0 does not compress", 0},
	{"quiet", 'q', NULL, 0, "Print no summary", 0},
	{0},
};

static bool set_input(struct settings *settings, const char *path)
{
	if (!settings->input) {
		settings->input = path;
		return true;
	}
	error_set(settings->err, "convert takes one input, and '%.64s' is a second", path);
	return error_fix(settings->err, "Name the output with -o, and write a level as -z9.");
}

static bool check_output(const struct settings *settings)
{
	if (settings->output)
		return true;
	error_set(settings->err, "no output is named");
	return error_fix(settings->err, "Add -o FILE, or -o - for standard output.");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct settings *settings = state->input;

	switch (key) {
	case 'i':
	case ARGP_KEY_ARG:
		return set_input(settings, arg) ? 0 : EINVAL;
	case 'o':
		settings->output = arg;
		return 0;
	case 'z':
		return arguments_level(arg, &settings->level, settings->err) ? 0 : EINVAL;
	case 'q':
		settings->quiet = true;
		return 0;
	case ARGP_KEY_END:
		return check_output(settings) ? 0 : EINVAL;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp convert_argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[FILE] -o FILE",
	.doc = "Rewrite a recording as a finished perf.data file, compressed or not.\v"
	       "Examples:\n"
	       "  brrec convert -z0 -o plain.data           for a tool that lacks zstd\n"
	       "  brrec convert -i killed.data -o ok.data   repair it, so that perf opens it\n"
	       "  ssh host brrec record -o - ./app | brrec convert -o app.data",
};

static bool write_output(const struct settings *settings, const struct input_file *input,
                         struct error *err)
{
	struct copy_summary summary;
	struct output output;

	if (!output_open(&output, settings->output, OUTPUT_RECORDING, err))
		return false;

	const struct perfdata_writer_options writing = {.fd = output.fd,
	                                                .name = output.name,
	                                                .pipe_mode = output.is_stream,
	                                                .level = settings->level};
	if (!copy_recording(input, &writing, cli_warn, &summary, err)) {
		output_abandon(&output);
		return false;
	}
	if (!output_finish(&output, err))
		return false;
	if (!settings->quiet)
		cli_notice("wrote %s sample%s to %s (%s)", number_grouped(summary.samples).text,
		           number_plural(summary.samples), writing.name,
		           number_bytes(summary.size).text);
	return true;
}

int convert_command(int argc, char **argv)
{
	struct error err;
	struct settings settings = {.err = &err, .level = PERFDATA_DEFAULT_LEVEL};
	struct input_file input;

	if (!arguments_parse(&convert_argp, argc, argv, &settings, &err))
		return cli_fail(&err, STATUS_USAGE);
	output_clean_up_on_signals();
	if (!input_file_open(&input, settings.input, &err))
		return cli_fail(&err, STATUS_FAILED);

	const bool ok = write_output(&settings, &input, &err);
	input_file_close(&input);
	return ok ? STATUS_OK : cli_fail(&err, STATUS_FAILED);
}
