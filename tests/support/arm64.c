// SPDX-License-Identifier: GPL-2.0-only
#include "support/arm64.h"

#include <elf.h>
#include <err.h>
#include <string.h>

#include "base/file.h"
#include "base/macros.h"

enum {
	LINK_REGISTER = 30,
};

void arm64_load(struct arm64 *cpu, const char *path)
{
	*cpu = (struct arm64){0};
	if (!file_load(path, 16 * MIB, &cpu->file) || cpu->file.size < sizeof(Elf64_Ehdr))
		err(1, "%s", path);

	const Elf64_Ehdr *header = (const void *)cpu->file.bytes;
	const Elf64_Phdr *segment = (const void *)(cpu->file.bytes + header->e_phoff);
	cpu->base = segment->p_vaddr - segment->p_offset;
	cpu->pc = header->e_entry;
}

/* The signed number of instructions in `bits` bits from bit `low`, in bytes. */
static uint64_t distance(uint32_t word, int low, int bits)
{
	const uint64_t sign = UINT64_C(1) << (bits - 1);

	return 4 * (((word >> low & (2 * sign - 1)) ^ sign) - sign);
}

static bool run_branch(struct arm64 *cpu, uint32_t word, struct arm64_step *step)
{
	const uint64_t tested = cpu->x[word & 31];
	uint64_t target = step->address + distance(word, 5, 19);

	step->type = "COND";
	step->taken = true;
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		step->links = word >> 31;
		step->type = step->links ? "CALL" : "UNCOND";
		target = step->address + distance(word, 0, 26);
	} else if ((word & 0xff00001f) == 0x54000001) { /* b.ne */
		step->taken = !cpu->zero;
	} else if ((word & 0xff000000) == 0xb4000000) { /* cbz */
		step->taken = tested == 0;
	} else if ((word & 0xff000000) == 0x36000000) { /* tbz */
		step->taken = !(tested >> (word >> 19 & 31) & 1);
		target = step->address + distance(word, 5, 14);
	} else if ((word & 0xff9ffc1f) == 0xd61f0000) { /* br, blr, ret */
		step->indirect = true;
		step->links = word >> 21 & 1;
		step->type = step->links ? "IND_CALL" : (word >> 22 & 1) ? "RET" : "IND";
		target = cpu->x[word >> 5 & 31];
	} else if (word == 0xd69f03e0) {
		step->indirect = true;
		step->type = "ERET";
		target = cpu->exception_return;
	} else {
		*step = (struct arm64_step){.address = step->address};
		return false;
	}
	if (step->links)
		cpu->x[LINK_REGISTER] = cpu->pc;
	if (step->taken)
		cpu->pc = target;
	return true;
}

static void run_other(struct arm64 *cpu, uint32_t word, struct arm64_step *step)
{
	uint64_t *result = &cpu->x[word & 31];
	const uint64_t operand = cpu->x[word >> 5 & 31];
	const uint64_t immediate = word >> 10 & 0xfff;

	if ((word & 0xffe00000) == 0xd2800000) { /* mov */
		*result = word >> 5 & 0xffff;
	} else if ((word & 0xffc00000) == 0x91000000) { /* add */
		*result = operand + immediate;
	} else if ((word & 0xdfc00000) == 0xd1000000) { /* sub, subs */
		*result = operand - immediate;
		cpu->zero = *result == 0;
	} else if ((word & 0xff000000) == 0x10000000) { /* adr */
		*result = step->address + distance(word, 5, 19);
	} else if (word == 0xf81f0ffe && cpu->depth < COUNT_OF(cpu->stack)) { /* push x30 */
		cpu->stack[cpu->depth++] = cpu->x[LINK_REGISTER];
	} else if (word == 0xf84107fe && cpu->depth > 0) { /* pop x30 */
		cpu->x[LINK_REGISTER] = cpu->stack[--cpu->depth];
	} else if (word == 0xd4000001) {
		step->type = "SYSCALL";
	} else if (word != 0xd503201f) { /* nop */
		errx(1, "cannot run instruction %08x", word);
	}
}

bool arm64_step(struct arm64 *cpu, struct arm64_step *step)
{
	uint32_t word;

	if (cpu->pc - cpu->base > cpu->file.size - sizeof(word))
		errx(1, "the program has left its code");
	memcpy(&word, cpu->file.bytes + (cpu->pc - cpu->base), sizeof(word));
	if (word == 0xd4200000)
		return false;
	*step = (struct arm64_step){.address = cpu->pc};
	cpu->pc += sizeof(word);
	if (!run_branch(cpu, word, step))
		run_other(cpu, word, step);
	return true;
}
