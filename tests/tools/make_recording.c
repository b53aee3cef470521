// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a synthetic recording from a description on standard input.
 *
 *   make_recording [--pipe] [--plain] [--unfinished] FILE     (- is standard output)
 *
 * One statement a line; # starts a comment; numbers are decimal or 0x. A THREAD is PID or PID/TID.
 *
 *   arch NAME                       default x86_64
 *   cap KEY VALUE                   a CPU_PMU_CAPS key, such as brrec_engine
 *   event NAME FILTERS|none|made    add an event, or go back to one; default "cycles any".
 *                                   "made" is one that `perf inject` made of trace
 *   hw-idx NUMBER                   of the next samples, under the filter hw_index
 *   build-id PATH HEX               an entry of the build-id table
 *   time NANOSECONDS                of the next record; each is a microsecond after the last
 *   comm THREAD NAME
 *   exec THREAD NAME
 *   mmap THREAD START LENGTH OFFSET PATH [HEX]     THREAD may be "kernel"
 *   fork PARENT_THREAD THREAD
 *   exit THREAD
 *   sample THREAD [FROM/TO[/FLAG]...]...           newest first
 *   lost COUNT
 *   round
 *   repeat COUNT STATEMENT
 *
 * A FLAG is a type (COND, CALL, ...), a number of cycles, M (mispredicted), P (predicted), X (in a
 * transaction), A (abort), W (wrong path), u or k (privilege), or =WORD (branch counters, under the
 * filter counter). In names and paths, \xNN is a byte.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/number.h"
#include "branch/filter.h"
#include "perfdata/feature_encode.h"
#include "support/recording.h"

struct thread {
	uint32_t pid;
	uint32_t tid;
};

static struct recording recording;

static char *optional_word(char **line)
{
	return strtok_r(NULL, " \t\n", line);
}

static char *word(char **line)
{
	char *text = optional_word(line);

	if (!text)
		errx(1, "a statement lacks a word");
	return text;
}

static uint64_t number(const char *text)
{
	uint64_t value;

	if (!text || !number_parse(text, &value))
		errx(1, "not a number: %s", text ? text : "(nothing)");
	return value;
}

static uint8_t hex_byte(const char *digits)
{
	return (uint8_t)number((char[]){'0', 'x', digits[0], digits[1], '\0'});
}

static const char *name(char **line)
{
	char *text = word(line);
	char *out = text;

	for (const char *in = text; *in != '\0'; out++) {
		const bool escaped = strncmp(in, "\\x", 2) == 0 && strlen(in) >= 4;

		*out = (char)(escaped ? hex_byte(in + 2) : *in);
		in += escaped ? 4 : 1;
	}
	*out = '\0';
	return text;
}

static struct thread thread(char **line)
{
	char *text = word(line);

	if (strcmp(text, "kernel") == 0)
		return (struct thread){PERFDATA_KERNEL_PID, 0};

	const uint32_t pid = (uint32_t)number(strsep(&text, "/"));
	return (struct thread){pid, text ? (uint32_t)number(text) : pid};
}

static struct perfdata_build_id build_id(const char *hex)
{
	struct perfdata_build_id id = {0};

	for (; hex && strlen(hex) >= 2 && id.size < sizeof(id.bytes); hex += 2)
		id.bytes[id.size++] = hex_byte(hex);
	return id;
}

static uint64_t flag(const char *text)
{
	static const struct {
		const char *name;
		uint64_t bits;
	} flags[] = {
		{"M", BRANCH_FLAG_MISPREDICTED},
		{"P", BRANCH_FLAG_PREDICTED},
		{"X", BRANCH_FLAG_IN_TX},
		{"A", BRANCH_FLAG_ABORT},
		{"W", (uint64_t)BRANCH_SPEC_WRONG_PATH << BRANCH_SPEC_SHIFT},
		{"u", (uint64_t)BRANCH_PRIV_USER << BRANCH_PRIV_SHIFT},
		{"k", (uint64_t)BRANCH_PRIV_KERNEL << BRANCH_PRIV_SHIFT},
	};

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (strcmp(text, flags[i].name) == 0)
			return flags[i].bits;
	for (enum branch_type type = 0; type < BRANCH_TYPE_COUNT; type++)
		if (strcmp(text, branch_type_name(type, ARCH_OTHER)) == 0)
			return branch_flags_of_type(type);
	return (number(text) & UINT16_MAX) << BRANCH_CYCLES_SHIFT;
}

static void do_arch(char **line)
{
	perfdata_set_string(&recording.header, PERFDATA_FEATURE_ARCH, name(line));
}

static void do_cap(char **line)
{
	const char *key = word(line);

	perfdata_add_cap(&recording.header, key, name(line));
}

static void do_event(char **line)
{
	const char *title = name(line);
	uint64_t filter = 0;
	struct error error;

	for (recording.event = 0; recording.event < recording.header.events.count;
	     recording.event++)
		if (strcmp(recording.header.events.items[recording.event].name, title) == 0)
			return;

	const char *filters = word(line);
	if (strcmp(filters, "made") == 0)
		filter = FILTER_HW_INDEX;
	else if (strcmp(filters, "none") != 0 && !branch_filter_parse(filters, &filter, &error))
		errx(1, "%s", error.cause);
	recording_add_event(&recording, title, filter);
}

static void do_build_id(char **line)
{
	const char *path = name(line);
	const struct perfdata_build_id id = build_id(word(line));

	perfdata_add_build_id(&recording.header,
	                      path[0] == '[' && path[1] == 'k' ? PERF_RECORD_MISC_KERNEL
	                                                       : PERF_RECORD_MISC_USER,
	                      path, &id);
}

static void do_time(char **line)
{
	recording.time = number(word(line));
}

static void do_hw_idx(char **line)
{
	recording.hw_idx = number(word(line));
}

static void add_comm(char **line, bool exec)
{
	const struct thread who = thread(line);

	recording_add_comm(&recording, &(struct perfdata_comm){who.pid, who.tid, exec, name(line)});
}

static void do_comm(char **line)
{
	add_comm(line, false);
}

static void do_exec(char **line)
{
	add_comm(line, true);
}

static void do_mmap(char **line)
{
	const struct thread who = thread(line);
	struct perfdata_mmap map = {
		.pid = who.pid,
		.tid = who.tid,
		.cpumode = who.pid == PERFDATA_KERNEL_PID ? PERF_RECORD_MISC_KERNEL
	                                                  : PERF_RECORD_MISC_USER,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	map.start = number(word(line));
	map.length = number(word(line));
	map.file_offset = number(word(line));
	map.path = name(line);
	map.build_id = build_id(optional_word(line));
	recording_add_mmap(&recording, &map);
}

static void do_fork(char **line)
{
	const struct thread parent = thread(line);
	const struct thread child = thread(line);

	recording_add_task(&recording, PERF_RECORD_FORK,
	                   (struct perfdata_task){child.pid, parent.pid, child.tid, parent.tid, 0});
}

static void do_exit(char **line)
{
	const struct thread who = thread(line);

	recording_add_task(&recording, PERF_RECORD_EXIT,
	                   (struct perfdata_task){who.pid, who.pid, who.tid, who.tid, 0});
}

static void do_sample(char **line)
{
	static struct branch_entry entries[PERFDATA_MAX_RECORD_SIZE / sizeof(struct branch_entry)];
	static uint64_t counters[COUNT_OF(entries)];
	const struct perf_event_attr *attr = &recording.header.events.items[recording.event].attr;
	const struct thread who = thread(line);
	size_t count = 0;

	for (char *text; count < COUNT_OF(entries) && (text = optional_word(line)); count++) {
		entries[count] = (struct branch_entry){.from = number(strsep(&text, "/"))};
		entries[count].to = number(strsep(&text, "/"));
		counters[count] = 0;
		for (const char *part; (part = strsep(&text, "/"));) {
			if (part[0] == '=')
				counters[count] = number(part + 1);
			else
				entries[count].flags |= flag(part);
		}
	}
	recording.counters = attr->branch_sample_type & FILTER_COUNTERS ? counters : NULL;
	recording_add_sample(&recording, who.pid, who.tid, entries, count);
}

static void do_lost(char **line)
{
	recording_add_lost(&recording, number(word(line)));
}

static void do_round(char **line)
{
	(void)line;
	recording_end_round(&recording);
}

static void do_repeat(char **line);

static const struct {
	const char *name;
	void (*run)(char **line);
	bool needs_event;
} statements[] = {
	{"arch", do_arch, false},    {"cap", do_cap, false},           {"event", do_event, false},
	{"time", do_time, false},    {"build-id", do_build_id, false}, {"repeat", do_repeat, false},
	{"comm", do_comm, true},     {"exec", do_exec, true},          {"mmap", do_mmap, true},
	{"fork", do_fork, true},     {"exit", do_exit, true},          {"lost", do_lost, true},
	{"sample", do_sample, true}, {"round", do_round, true},        {"hw-idx", do_hw_idx, false},
};

static void ensure_event(void)
{
	if (recording.header.events.count == 0)
		recording_add_event(&recording, "cycles", FILTER_ANY);
}

static void run_statement(char *text)
{
	char *line;

	text[strcspn(text, "#")] = '\0';

	const char *keyword = strtok_r(text, " \t\n", &line);
	if (!keyword)
		return;
	for (size_t i = 0; i < COUNT_OF(statements); i++) {
		if (strcmp(keyword, statements[i].name) != 0)
			continue;
		if (statements[i].needs_event)
			ensure_event();
		statements[i].run(&line);
		return;
	}
	errx(1, "unknown statement: %s", keyword);
}

static void do_repeat(char **line)
{
	for (uint64_t count = number(word(line)); count > 0; count--) {
		char *copy = strdup(*line);

		if (!copy)
			err(1, "repeat");
		run_statement(copy);
		free(copy);
	}
}

int main(int argc, char **argv)
{
	struct recording_layout layout = {.level = 3};
	const char *path = argv[argc - 1];
	size_t capacity = 0;
	char *text = NULL;

	if (argc < 2)
		errx(1, "usage: make_recording [--pipe] [--plain] [--unfinished] FILE");
	for (int i = 1; i < argc - 1; i++) {
		if (strcmp(argv[i], "--pipe") == 0)
			layout.pipe_mode = true;
		else if (strcmp(argv[i], "--plain") == 0)
			layout.level = 0;
		else if (strcmp(argv[i], "--unfinished") == 0)
			layout.unfinished = true;
		else
			errx(1, "unknown option: %s", argv[i]);
	}
	recording_init(&recording, "x86_64");
	while (getline(&text, &capacity, stdin) > 0)
		run_statement(text);
	free(text);
	ensure_event();

	const int fd = strcmp(path, "-") == 0 ? STDOUT_FILENO
	                                      : open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (fd < 0)
		err(1, "%s", path);
	recording_write(&recording, layout, fd);
	recording_free(&recording);
	return 0;
}
