/* SPDX-License-Identifier: GPL-2.0-only */
#include "record/lookahead/executor/process.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Further promises are ignored. A large program has a few hundred. */
#define MAX_CONSTANT_RANGES 2048
/* Bounds how long a change that no mapping tells of goes unseen: a write to /proc/PID/mem, say. */
#define MAX_RUNS_UNDER_STAMP 2048

uint64_t stamp_new(void)
{
	static atomic_uint_fast64_t last;

	return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

static void drop_what_is_kept(struct executor_process *process)
{
	process->stamp = stamp_new();
	process->runs_under_stamp = 0;
}

struct executor_process *executor_process_new(pid_t pid, struct error *err)
{
	struct executor_process *process = calloc(1, sizeof(*process));
	char path[32];

	if (!process) {
		(void)error_no_memory(err);
		return NULL;
	}
	/* Opened now, it still reads once the process has made itself non-dumpable. */
	(void)snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	process->memory_fd = open(path, O_RDONLY | O_CLOEXEC);
	drop_what_is_kept(process);
	return process;
}

void executor_process_free(struct executor_process *process)
{
	if (!process)
		return;
	if (process->memory_fd >= 0)
		(void)close(process->memory_fd);
	array_free(&process->constant);
	free(process);
}

void process_begin_run(struct executor_process *process)
{
	if (++process->runs_under_stamp > MAX_RUNS_UNDER_STAMP)
		drop_what_is_kept(process);
}

/* ---- Constant ranges */

static size_t first_range_ending_after(const struct executor_process *process, uint64_t address)
{
	size_t low = 0;
	size_t high = process->constant.count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (process->constant.items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

bool process_is_constant(const struct executor_process *process, uint64_t address)
{
	const size_t index = first_range_ending_after(process, address);

	return index < process->constant.count && process->constant.items[index].start <= address;
}

/* A range that finds no room is left out, which costs only speed. */
static void add_range(struct executor_process *process, uint64_t start, uint64_t end)
{
	const size_t index = first_range_ending_after(process, start);
	const size_t count = process->constant.count;

	if (start >= end || count == MAX_CONSTANT_RANGES ||
	    !array_reserve(&process->constant, count + 1))
		return;

	struct address_range *range = &process->constant.items[index];

	memmove(range + 1, range, (count - index) * sizeof(*range));
	*range = (struct address_range){start, end};
	process->constant.count++;
}

static void remove_overlaps(struct executor_process *process, uint64_t start, uint64_t end)
{
	const size_t count = process->constant.count;
	const size_t first = first_range_ending_after(process, start);
	struct address_range *ranges = process->constant.items;
	size_t after = first;

	while (after < count && ranges[after].start < end)
		after++;
	if (after == first)
		return;

	const struct address_range whole = {ranges[first].start, ranges[after - 1].end};

	memmove(&ranges[first], &ranges[after], (count - after) * sizeof(*ranges));
	process->constant.count -= after - first;
	add_range(process, whole.start, start);
	add_range(process, end, whole.end);
	drop_what_is_kept(process);
}

void executor_process_mapped(struct executor_process *process, uint64_t start, uint64_t end,
                             bool constant)
{
	if (start >= end)
		return;
	remove_overlaps(process, start, end);
	if (constant)
		add_range(process, start, end);
}

/* ---- Reading */

static size_t read_through_file(int fd, const struct iovec *pieces, size_t count, uint8_t *buffer)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		const off_t address = (off_t)(uintptr_t)pieces[i].iov_base;
		const ssize_t got = pread(fd, buffer + total, pieces[i].iov_len, address);

		total += got > 0 ? (size_t)got : 0;
		if (got != (ssize_t)pieces[i].iov_len)
			break;
	}
	return total;
}

size_t process_read_pieces(struct executor_process *process, pid_t tid, const struct iovec *pieces,
                           size_t count, void *buffer)
{
	if (!process->needs_memory_fd) {
		struct iovec local = {.iov_base = buffer};

		for (size_t i = 0; i < count; i++)
			local.iov_len += pieces[i].iov_len;

		const ssize_t got = process_vm_readv(tid, &local, 1, pieces, count, 0);

		if (got >= 0)
			return (size_t)got;
		if (process->memory_fd < 0 ||
		    (errno != EPERM && errno != EACCES && errno != ENOSYS))
			return 0;
		process->needs_memory_fd = true;
	}
	return read_through_file(process->memory_fd, pieces, count, buffer);
}

size_t executor_process_read(struct executor_process *process, pid_t tid, uint64_t address,
                             void *buffer, size_t size)
{
	const struct iovec piece = {.iov_base = (void *)address, .iov_len = size};

	return process_read_pieces(process, tid, &piece, 1, buffer);
}
