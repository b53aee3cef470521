// SPDX-License-Identifier: GPL-2.0-only
/*
 * fake_coresight PROGRAM RUNS ARGUMENT...
 *
 * `brrec record ARGUMENT...`, with this file playing the kernel's CoreSight driver on the first
 * CPU. It hands brrec rings of its own making, writes the trace of one run of the arm64 PROGRAM,
 * and reports the ring as truncated. Like the kernel, it then stays silent until brrec has made
 * room and enabled the event again. After RUNS runs it creates the file "done".
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "cli/cli.h"
#include "perfdata/auxtrace.h"
#include "perfdata/encode.h"
#include "record/engine.h"
#include "support/etm4.h"

static const struct perf_event_attr attr = {.sample_type = ENGINE_SAMPLE_FIELDS,
                                            .sample_id_all = 1};
static struct perfdata_origin origin = {.pid = 100, .tid = 100};
static const char *program;
static struct buffer frames;
static struct buffer records;
static uint64_t runs_left;

static int traced_fd = -1;
static struct perf_event_mmap_page *control;
static uint8_t *aux;

static void write_ring(uint8_t *ring, uint64_t size, __u64 *head, const struct buffer *bytes)
{
	for (size_t i = 0; i < bytes->size; i++)
		ring[(*head)++ % size] = bytes->bytes[i];
}

static void trace_one_run(void)
{
	if (runs_left == 0 ||
	    control->aux_head + frames.size - control->aux_tail > control->aux_size)
		return;

	const size_t start = perfdata_record_begin(&records, PERF_RECORD_AUX, 0);
	origin.time = clock_now_ns();
	buffer_append_u64(&records, control->aux_head);
	buffer_append_u64(&records, frames.size);
	buffer_append_u64(&records, PERF_AUX_FLAG_TRUNCATED);
	perfdata_record_append_origin(&records, &attr, &origin);
	perfdata_record_end(&records, start);
	write_ring(aux, control->aux_size, &control->aux_head, &frames);
	write_ring((uint8_t *)control + control->data_offset, control->data_size,
	           &control->data_head, &records);
	records.size = 0;
	if (--runs_left == 0 && close(creat("done", 0600)) != 0)
		err(1, "done");
}

static void begin_tracing(void)
{
	const struct etm4_options options = {.return_stack = true, .tid = origin.tid};
	const struct perfdata_comm comm = {origin.pid, origin.tid, true, "traced"};
	struct buffer trace = {0};
	struct arm64 cpu;

	arm64_load(&cpu, program);
	etm4_trace(&cpu, &options, &trace, NULL);
	for (size_t start = 0; start < trace.size; start += CORESIGHT_FRAME_DATA)
		coresight_frame(&frames, coresight_default_trace_id(0), &trace, start);
	origin.time = clock_now_ns();
	perfdata_encode_comm(&records, &attr, &origin, &comm);
	perfdata_encode_mmap(&records, &attr, &origin,
	                     &(struct perfdata_mmap){.pid = origin.pid,
	                                             .tid = origin.tid,
	                                             .cpumode = PERF_RECORD_MISC_USER,
	                                             .start = cpu.base,
	                                             .length = ROUND_UP(cpu.file.size, 4096),
	                                             .prot = PROT_READ | PROT_EXEC,
	                                             .path = program});
	buffer_free(&trace);
	buffer_free(&cpu.file);
	trace_one_run();
}

static void *real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)fd,
	                       offset);
}

static void *map_memory(size_t size)
{
	return real_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* These take the place of the C library's. */
void *fake_mmap(void *address, size_t size, int protection, int flags, int fd,
                off_t offset) __asm__("mmap64");
void *fake_short_mmap(void *address, size_t size, int protection, int flags, int fd,
                      long offset) __asm__("mmap");
int fake_ioctl(int fd, unsigned long request, void *argument) __asm__("ioctl");
int fake_uname(struct utsname *name) __asm__("uname");

void *fake_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	uint64_t id;

	if (fd < 0 || syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id) != 0)
		return real_mmap(address, size, protection, flags, fd, offset);
	if (offset != 0 && fd != traced_fd)
		return map_memory(size);
	if (offset != 0) {
		if (!(protection & PROT_WRITE) || size != control->aux_size ||
		    (uint64_t)offset != control->aux_offset ||
		    control->aux_offset < control->data_offset + control->data_size)
			errx(1, "the kernel would refuse this AUX ring, or overwrite it");
		aux = map_memory(size);
		begin_tracing();
		return aux;
	}

	/* The real ring stays mapped, so that other events can be sent to it. */
	void *real = real_mmap(address, size, protection, flags, fd, offset);
	if (real == MAP_FAILED || traced_fd >= 0)
		return real;
	traced_fd = fd;
	origin.id = id;
	control = map_memory(size);
	control->data_offset = (uint64_t)getpagesize();
	control->data_size = size - control->data_offset;
	return control;
}

void *fake_short_mmap(void *address, size_t size, int protection, int flags, int fd, long offset)
{
	return fake_mmap(address, size, protection, flags, fd, offset);
}

int fake_ioctl(int fd, unsigned long request, void *argument)
{
	if (fd == traced_fd && request == PERF_EVENT_IOC_ENABLE)
		trace_one_run();
	return (int)syscall(SYS_ioctl, fd, request, argument);
}

int fake_uname(struct utsname *name)
{
	*name = (struct utsname){.sysname = "Linux", .release = "6.1.0", .machine = "aarch64"};
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(1, "usage: fake_coresight PROGRAM RUNS ARGUMENT...");
	program = argv[1];
	runs_left = strtoull(argv[2], NULL, 10);
	return record_command(argc - 2, argv + 2);
}
