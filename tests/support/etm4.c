// SPDX-License-Identifier: GPL-2.0-only
#include "support/etm4.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"

enum {
	EXCEPTION_CALL = 2,
	LOST_IN_OVERFLOW = 50,
};

struct encoder {
	const struct etm4_options *options;
	struct arm64 *cpu;
	struct buffer *out;
	FILE *truth;
	bool in_kernel;
	uint64_t last_address;
	uint8_t atoms; /* not yet written; the oldest is the lowest */
	unsigned atom_count;
	uint64_t returns[8]; /* the newest first */
	size_t return_count;
};

static void put(struct encoder *encoder, uint64_t byte)
{
	buffer_append(encoder->out, &(uint8_t){(uint8_t)byte}, 1);
}

/* Formats 1 to 3 hold that many atoms. */
static void flush_atoms(struct encoder *encoder)
{
	static const uint8_t formats[] = {0, 0xf6, 0xd8, 0xf8};

	if (encoder->atom_count > 0)
		put(encoder, formats[encoder->atom_count] | encoder->atoms);
	encoder->atoms = 0;
	encoder->atom_count = 0;
}

static void put_atom(struct encoder *encoder, bool taken)
{
	encoder->atoms |= taken << encoder->atom_count;
	if (++encoder->atom_count == 3)
		flush_atoms(encoder);
}

static void put_header(struct encoder *encoder, uint8_t header)
{
	flush_atoms(encoder);
	put(encoder, header);
}

static void put_long_address(struct encoder *encoder, uint8_t header, uint64_t address)
{
	put_header(encoder, header);
	put(encoder, address >> 2 & 0x7f);
	put(encoder, address >> 9 & 0x7f);
	for (int shift = 16; shift < 64; shift += 8)
		put(encoder, address >> shift);
	encoder->last_address = address;
}

static void put_address(struct encoder *encoder, uint64_t address)
{
	if ((address ^ encoder->last_address) >> 9) {
		put_long_address(encoder, 0x9d, address);
		return;
	}
	put_header(encoder, 0x95);
	put(encoder, address >> 2 & 0x7f);
	encoder->last_address = address;
}

/* AArch64, non-secure, with a context ID. */
static void put_address_and_context(struct encoder *encoder)
{
	put_long_address(encoder, 0x85, encoder->cpu->pc);
	put(encoder, 0xb0 | encoder->in_kernel);
	buffer_append_u32(encoder->out, encoder->options->tid);
}

static void put_trace_on(struct encoder *encoder)
{
	put_header(encoder, 0x04);
	put_address_and_context(encoder);
	encoder->return_count = 0;
}

/* Alignment, then trace information. */
static void put_sync(struct encoder *encoder)
{
	flush_atoms(encoder);
	buffer_append_zeros(encoder->out, 11);
	buffer_append(encoder->out, "\x80\x01\x01\x00", 4);
	encoder->return_count = 0;
}

static void put_timestamp(struct encoder *encoder, uint8_t time)
{
	put_header(encoder, 0x02);
	put(encoder, time);
}

static void tell(const struct encoder *encoder, uint64_t from, uint64_t to, const char *type)
{
	if (encoder->truth)
		fprintf(encoder->truth, "0x%" PRIx64 " 0x%" PRIx64 " %s\n", from, to, type);
}

static void take_exception(struct encoder *encoder, unsigned number, uint64_t from,
                           const char *type)
{
	struct arm64 *cpu = encoder->cpu;

	put_header(encoder, 0x06);
	put(encoder, number << 1 | 1);
	put_address(encoder, cpu->pc);
	tell(encoder, from, encoder->options->vector, type);
	if (encoder->options->vector == 0) {
		put_trace_on(encoder);
		return;
	}
	cpu->exception_return = cpu->pc;
	cpu->pc = encoder->options->vector;
	encoder->in_kernel = true;
	put_address_and_context(encoder);
}

static bool pop_matching_return(struct encoder *encoder)
{
	if (encoder->return_count == 0 || encoder->returns[0] != encoder->cpu->pc)
		return false;
	memmove(encoder->returns, encoder->returns + 1, --encoder->return_count * sizeof(uint64_t));
	return true;
}

static void push_return(struct encoder *encoder, uint64_t address)
{
	memmove(encoder->returns + 1, encoder->returns,
	        sizeof(encoder->returns) - sizeof(uint64_t));
	encoder->returns[0] = address;
	encoder->return_count = MIN(encoder->return_count + 1, COUNT_OF(encoder->returns));
}

static void trace_branch(struct encoder *encoder, const struct arm64_step *step)
{
	put_atom(encoder, step->taken);
	if (!step->taken)
		return;
	tell(encoder, step->address, encoder->cpu->pc, step->type);
	if (strcmp(step->type, "ERET") == 0) {
		if (!encoder->options->ete)
			put_header(encoder, 0x07);
		encoder->in_kernel = false;
		put_address_and_context(encoder);
	} else if (step->indirect && !pop_matching_return(encoder)) {
		put_address(encoder, encoder->cpu->pc);
	}
	if (step->links && encoder->options->return_stack)
		push_return(encoder, step->address + 4);
}

static void overflow(struct encoder *encoder)
{
	struct arm64_step step;

	put_header(encoder, 0x00);
	put(encoder, 0x05);
	for (int i = 0; i < LOST_IN_OVERFLOW; i++)
		arm64_step(encoder->cpu, &step);
	if (encoder->truth)
		fputs("gap\n", encoder->truth);
	put_sync(encoder);
	put_trace_on(encoder);
}

static bool is_due(uint64_t count, uint64_t every)
{
	return every > 0 && count % every == 0;
}

void etm4_trace(struct arm64 *cpu, const struct etm4_options *options, struct buffer *trace,
                FILE *truth)
{
	struct encoder encoder = {.options = options, .cpu = cpu, .out = trace, .truth = truth};
	struct arm64_step step;

	put_sync(&encoder);
	put_trace_on(&encoder);
	put_timestamp(&encoder, 1);
	for (uint64_t count = 1; arm64_step(cpu, &step); count++) {
		if (step.type && strcmp(step.type, "SYSCALL") == 0)
			take_exception(&encoder, EXCEPTION_CALL, step.address, step.type);
		else if (step.type)
			trace_branch(&encoder, &step);

		if (count == options->overflow_at) {
			overflow(&encoder);
		} else if (is_due(count, options->interrupt_every) && !encoder.in_kernel) {
			take_exception(&encoder, options->exception, cpu->pc, "IRQ");
		} else if (is_due(count, options->sync_every) && step.taken) {
			put_sync(&encoder);
			put_address_and_context(&encoder);
		}
	}
	put_timestamp(&encoder, 2);
}

struct coresight_unit etm4_unit(const struct etm4_options *options, uint32_t cpu)
{
	return (struct coresight_unit){
		.kind = options->ete ? CORESIGHT_ETE : CORESIGHT_ETM4,
		.cpu = cpu,
		.registers = {[CORESIGHT_CONFIG] =
	                              TRCCONFIGR_CONTEXT_ID | TRCCONFIGR_TIMESTAMP |
	                              (options->return_stack ? TRCCONFIGR_RETURN_STACK : 0),
	                      [CORESIGHT_TRACE_ID] = coresight_default_trace_id(cpu),
	                      [CORESIGHT_IDR0] = 0x28000ea1,
	                      [CORESIGHT_IDR1] = options->ete ? 0x4100fff0 : 0x4100f422,
	                      [CORESIGHT_IDR2] = 0x20001088,
	                      [CORESIGHT_DEVARCH] = options->ete ? 0x47705a13 : 0},
	};
}

/*
 * An even byte of a frame is a change of ID if its lowest bit is set. For data, that bit moves to
 * the last byte; for an ID, the bit there says that one more byte belongs to the old ID.
 */
void coresight_frame(struct buffer *out, uint32_t trace_id, const struct buffer *trace,
                     size_t start)
{
	const size_t size = MIN(trace->size - start, CORESIGHT_FRAME_DATA);
	uint8_t frame[16] = {(uint8_t)(trace_id << 1 | 1)};

	for (size_t at = 1; at <= size; at++) {
		const uint8_t byte = trace->bytes[start + at - 1];

		if (at % 2 == 1) {
			frame[at] = byte;
		} else if (at == size && size < CORESIGHT_FRAME_DATA) {
			frame[at] = 1;
			frame[at + 1] = byte;
			frame[15] |= 1 << at / 2;
		} else {
			frame[at] = byte & 0xfe;
			frame[15] |= (byte & 1) << at / 2;
		}
	}
	if (size % 2 == 1)
		frame[size + 1] = 1; /* ID 0 pads */
	buffer_append(out, frame, sizeof(frame));
}
