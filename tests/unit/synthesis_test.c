// SPDX-License-Identifier: GPL-2.0-only
/* Records made from /proc: from a tree with awkward contents, and from the real one. */
#include <inttypes.h>
#include <unistd.h>

#include "perfdata/decode.h"
#include "record/engine.h"
#include "record/events/synthesis.h"
#include "support/fake_root.h"
#include "support/unit.h"

static const struct perf_event_attr attr = {.sample_type = ENGINE_SAMPLE_FIELDS,
                                            .sample_id_all = 1};

static void describe_record(struct buffer *text, const struct perf_event_header *record)
{
	struct perfdata_origin origin;
	struct perfdata_mmap map;
	struct perfdata_comm comm;
	struct perfdata_task task;

	require(perfdata_decode_origin(record, &attr, &origin) && origin.id == 77);
	if (record->type == PERF_RECORD_MMAP2 && perfdata_decode_mmap(record, &map))
		buffer_printf(text, "map %d %" PRIx64 "+%" PRIx64 "@%" PRIx64 " id=%d %s|",
		              (int)map.pid, map.start, map.length, map.file_offset,
		              map.build_id.size, map.path);
	else if (record->type == PERF_RECORD_COMM && perfdata_decode_comm(record, &comm))
		buffer_printf(text, "comm %u/%u %s|", comm.pid, comm.tid, comm.name);
	else if (record->type == PERF_RECORD_FORK && perfdata_decode_task(record, &task))
		buffer_printf(text, "fork %u/%u of %u|", task.pid, task.tid, task.parent_pid);
	else
		fail_msg("a record of type %u", record->type);
}

/* The records of a process, or of the kernel if `pid` is 0, as text; "" if there are none. */
static const char *synthesise(const char *root, pid_t pid)
{
	static struct buffer text;
	struct buffer records = {0};
	const struct synthesis synthesis = {.out = &records, .attr = &attr, .id = 77, .root = root};
	const bool made =
		pid ? synthesis_add_process(&synthesis, pid) : synthesis_add_kernel(&synthesis);

	text.size = 0;
	for (size_t at = 0; at < records.size;) {
		const struct perf_event_header *record = (const void *)(records.bytes + at);

		describe_record(&text, record);
		at += record->size;
	}
	buffer_free(&records);
	return made ? (const char *)text.bytes : "";
}

TEST(a_process_whose_leader_has_exited_keeps_its_awkward_names)
{
	struct fake_root root;

	fake_root_make(&root);
	fake_root_write_text(&root, "/proc/10/status", "Name:\tx\nTgid:\t10\nPPid:\t3\n");
	fake_root_write_text(&root, "/proc/10/task/10/comm", "two\nlines\n");
	fake_root_write_text(&root, "/proc/10/task/10/maps", "");
	fake_root_write_text(&root, "/proc/10/task/11/comm", "kworker/0:0-events_unbound\n");
	fake_root_write_text(
		&root, "/proc/10/task/11/maps",
		"1000-2000 r--p 00000000 08:01 5    /app\n"
		"2000-5000 r-xp 00001000 08:01 5    /my app\\012v2 (deleted)\n"
		"nonsense\n"
		"7000-8000 rwxp 00000000 00:00 0 \n"
		"ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0  [vsyscall]\n");
	assert_string_equal(synthesise(root.path, 10),
	                    "fork 10/10 of 3|comm 10/10 two\nlines|"
	                    "fork 10/11 of 10|comm 10/11 kworker/0:0-eve|"
	                    "map 10 2000+3000@1000 id=0 /my app\nv2 (deleted)|"
	                    "map 10 7000+1000@0 id=0 //anon|"
	                    "map 10 ffffffffff600000+1000@0 id=0 [vsyscall]|");
	assert_string_equal(synthesise(root.path, 12), "");
	fake_root_remove(&root);
}

TEST(the_kernel_ends_at_its_first_module_unless_it_is_hidden)
{
	struct fake_root root;

	fake_root_make(&root);
	fake_root_write_text(&root, "/proc/kallsyms",
	                     "0000000000000000 A fixed_percpu_data\n"
	                     "ffffffff81000000 T _text\n");
	fake_root_write_text(&root, "/proc/modules",
	                     "xfs 8192 1 - Live 0xffffffffc0100000\n"
	                     "kvm 4096 2 kvm_amd, Live 0xffffffffc0000000 (OE)\n");
	assert_string_equal(
		synthesise(root.path, 0),
		"map -1 ffffffff81000000+3f000000@ffffffff81000000 id=0 [kernel.kallsyms]_text|"
		"map -1 ffffffffc0100000+2000@0 id=0 [xfs]|"
		"map -1 ffffffffc0000000+1000@0 id=0 [kvm]|");
	fake_root_write_text(&root, "/proc/kallsyms", "0000000000000000 T _text\n");
	assert_string_equal(synthesise(root.path, 0), "");
	fake_root_remove(&root);
}

TEST(this_process_is_found_in_the_real_proc)
{
	const char *text = synthesise(NULL, getpid());

	assert_contains(text, " synthesis_test|map ");
	assert_contains(text, "/synthesis_test|");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_whose_leader_has_exited_keeps_its_awkward_names),
		cmocka_unit_test(the_kernel_ends_at_its_first_module_unless_it_is_hidden),
		cmocka_unit_test(this_process_is_found_in_the_real_proc),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
