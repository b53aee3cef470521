// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes, byte by byte and without brrec's encoders, a recording with every sample field. The
 * contents are the same in every layout.
 *
 *   foreign_recording [big-endian] [32-bit] [pipe] [counters] [unknown] [attr=SIZE] [config3]
 *                     [jit] [ids=COUNT] >FILE
 *
 * `counters` adds branch counters that another event of the group asked for, and `unknown` adds
 * records and features of the future. perf 6.1 reads neither. `config3` needs an attr of 136 bytes.
 * `jit` writes the mapping as `perf inject --jit` does. `ids` is for file mode.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/macros.h"

enum {
	PID = 4321,
	TID = 4322,
	ID = 77,
	SAMPLES = 3,
	CODE = 0x8048000,
};

static struct {
	bool big_endian;
	bool narrow;
	bool pipe;
	bool counters;
	bool unknown;
	bool config3;
	bool jit;
	size_t attr_size;
	size_t ids;
} layout = {.attr_size = 128, .ids = 1};

static struct buffer out;

static void put_at(size_t offset, size_t size, uint64_t value)
{
	if (out.failed)
		errx(1, "no memory");
	for (size_t i = 0; i < size; i++, value >>= 8)
		out.bytes[offset + (layout.big_endian ? size - 1 - i : i)] = (uint8_t)value;
}

static void put(size_t size, uint64_t value)
{
	buffer_append_zeros(&out, size);
	put_at(out.size - size, size, value);
}

#define PUT(size, ...)                                                                             \
	put_each(size, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static void put_each(size_t size, const uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put(size, values[i]);
}

/* A bit field, `shift` bits from the start of its word. */
static uint64_t bits(unsigned shift, unsigned width, uint64_t value)
{
	return value << (layout.big_endian ? 64 - shift - width : shift);
}

static size_t begin(uint32_t type, uint16_t misc)
{
	put(4, type);
	PUT(2, misc, 0);
	return out.size - 8;
}

static void end(size_t start)
{
	put_at(start + 6, 2, out.size - start);
}

static uint64_t sample_type(void)
{
	uint64_t type = ((uint64_t)PERF_SAMPLE_WEIGHT_STRUCT - 1) & ~(uint64_t)PERF_SAMPLE_AUX;

	if (layout.attr_size < PERF_ATTR_SIZE_VER4)
		type &= ~(uint64_t)PERF_SAMPLE_REGS_INTR;
	if (layout.attr_size < PERF_ATTR_SIZE_VER3)
		type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	return type;
}

/* An attr of 64 or 72 bytes has no branch_sample_type, and so no hw_idx. */
static bool has_hw_index(void)
{
	return layout.attr_size >= PERF_ATTR_SIZE_VER2;
}

static void put_attr(void)
{
	const size_t start = out.size;

	PUT(4, PERF_TYPE_HARDWARE, layout.attr_size);
	PUT(8, PERF_COUNT_HW_INSTRUCTIONS, 1000, sample_type(),
	    PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_GROUP);
	put(8, bits(18, 1, 1)); /* sample_id_all */
	PUT(8, 0, 0, 0, PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX, 0x7);
	PUT(4, 16, 0);
	PUT(8, 0x3, 0, 0, 0, layout.config3 ? 0xc0f193 : 0);
	buffer_append_zeros(&out, layout.attr_size);
	out.size = start + layout.attr_size;
}

static void put_trailer(uint64_t time)
{
	PUT(4, PID, TID);
	PUT(8, time, ID, ID);
	PUT(4, 1, 0);
	put(8, ID);
}

static void put_task_records(void)
{
	size_t start = begin(PERF_RECORD_COMM, 0);

	PUT(4, PID, TID);
	buffer_append_padded(&out, "foreigner", 8);
	put_trailer(1000);
	end(start);

	start = begin(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
	PUT(4, PID, TID);
	PUT(8, CODE, 0x10000, 0);
	PUT(4, 8, 1);
	PUT(8, 1234, 0);
	PUT(4, layout.jit ? 0100600 : 5, 2);
	buffer_append_padded(&out, "/nowhere/app", 8);
	put_trailer(2000);
	end(start);

	start = begin(PERF_RECORD_LOST, 0);
	PUT(8, ID, 5);
	put_trailer(3000);
	end(start);
}

static void put_stack(uint64_t number)
{
	put(8, 2);
	if (has_hw_index())
		put(8, 9 + number);
	/* Mispredicted, 300 cycles, COND, on the correct speculative path, user. */
	PUT(8, CODE + 0x10 + number, CODE + 0x2000,
	    bits(0, 1, 1) | bits(4, 16, 300) | bits(20, 4, 1) | bits(24, 2, 3) | bits(30, 3, 1));
	/* Predicted, in a transaction, aborted, IND_CALL. */
	PUT(8, CODE + 0x30, CODE + 0x8,
	    bits(1, 1, 1) | bits(2, 1, 1) | bits(3, 1, 1) | bits(20, 4, 5));
	if (layout.counters)
		PUT(8, 0x12, 0x34);
}

static void put_sample(uint64_t number)
{
	const uint64_t abi = layout.narrow ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	const size_t start = begin(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	PUT(8, ID, CODE + 0x2004);
	PUT(4, PID, TID);
	PUT(8, 2000000000 + number * 1000, 0xdada, ID, ID);
	PUT(4, 1, 0);
	put(8, 1000);
	PUT(8, 1, 55, 1000 * (number + 1), ID); /* a group of one */
	PUT(8, 2, PERF_CONTEXT_USER, CODE + 0x2004);
	put(4, 12);
	buffer_append_padded(&out, "raw payload", 4);
	put_stack(number);
	if (sample_type() & PERF_SAMPLE_REGS_USER)
		PUT(8, abi, 1, 2, 3, 16, 0x5a5a, 0xa5a5, 8); /* and the stack */
	PUT(8, 40, 0, 0);                                    /* weight, data source, transaction */
	if (sample_type() & PERF_SAMPLE_REGS_INTR)
		PUT(8, abi, 4, 5);
	PUT(8, 0xf000, 1, 4096, 4096); /* physical address, cgroup, page sizes */
	end(start);
}

static void put_unknown(uint32_t type, size_t size)
{
	const size_t start = begin(type, 0);

	buffer_append_zeros(&out, size);
	end(start);
}

static void put_records(void)
{
	put_task_records();
	for (uint64_t i = 0; i < SAMPLES; i++) {
		if (layout.unknown) {
			put_unknown(50, 64);
			put_unknown(200, 3); /* and so all that follows is misaligned */
			put_unknown(0x12345678, 8);
		}
		put_sample(i);
	}
}

static void put_string(const char *text)
{
	put(4, 64);
	buffer_append_padded(&out, text, 64);
}

static const char *arch_name(void)
{
	if (layout.big_endian)
		return layout.narrow ? "ppc" : "ppc64";
	return layout.narrow ? "i686" : "x86_64";
}

static void put_feature_record(uint64_t id, const char *text)
{
	const size_t start = begin(80, 0);

	put(8, id);
	put_string(text);
	end(start);
}

static void put_pipe(void)
{
	put(8, 16);

	const size_t start = begin(64, 0);
	put_attr();
	put(8, ID);
	end(start);
	put_feature_record(6, arch_name());
	if (layout.unknown)
		put_feature_record(200, "future");
	put_records();
}

/* HOSTNAME, ARCH, and perhaps a feature of the future. */
static void put_feature_bitmap(void)
{
	const size_t size = layout.narrow ? 4 : 8;

	for (size_t bit = 0; bit < 256; bit += 8 * size)
		put(size, bit == 0 ? 1 << 3 | 1 << 6 : bit == 192 && layout.unknown ? 1 << 8 : 0);
}

static void put_file(void)
{
	const char *const features[] = {"host", arch_name(), "future"};
	const size_t feature_count = layout.unknown ? 3 : 2;
	const size_t entry_size = layout.attr_size + 16;
	const size_t attrs = 104 + 8 * layout.ids;
	const size_t data = attrs + entry_size;

	PUT(8, 104, entry_size, attrs, entry_size, data, 0, 0, 0);
	put_feature_bitmap();
	for (size_t i = 0; i < layout.ids; i++)
		put(8, ID + i);
	put_attr();
	PUT(8, 104, 8 * layout.ids);
	put_records();
	put_at(48, 8, out.size - data);

	const size_t bodies = out.size + 16 * feature_count;
	for (size_t i = 0; i < feature_count; i++)
		PUT(8, bodies + 68 * i, 68);
	for (size_t i = 0; i < feature_count; i++)
		put_string(features[i]);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		layout.big_endian |= strcmp(argv[i], "big-endian") == 0;
		layout.narrow |= strcmp(argv[i], "32-bit") == 0;
		layout.pipe |= strcmp(argv[i], "pipe") == 0;
		layout.counters |= strcmp(argv[i], "counters") == 0;
		layout.unknown |= strcmp(argv[i], "unknown") == 0;
		layout.config3 |= strcmp(argv[i], "config3") == 0;
		layout.jit |= strcmp(argv[i], "jit") == 0;
		if (strncmp(argv[i], "ids=", 4) == 0)
			layout.ids = strtoul(argv[i] + 4, NULL, 10);
		if (strncmp(argv[i], "attr=", 5) == 0)
			layout.attr_size = strtoul(argv[i] + 5, NULL, 10);
	}
	put(8, 0x32454c4946524550);
	if (layout.pipe)
		put_pipe();
	else
		put_file();
	if (fwrite(out.bytes, 1, out.size, stdout) != out.size || fflush(stdout) != 0)
		err(1, "cannot write");
	buffer_free(&out);
	return 0;
}
