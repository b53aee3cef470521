// SPDX-License-Identifier: GPL-2.0-only
/* Where the kernel types an instruction, in its x86 and arm64 drivers, these types are the same. */
#include "branch/classify.h"

#include <Zydis/Zydis.h>
#include <endian.h>
#include <string.h>

#include "base/macros.h"

enum {
	WORD_SIZE = 4
};

static void set_target(struct branch_instruction *instruction, uint64_t target)
{
	instruction->has_target = true;
	instruction->target = target;
}

/* The two's complement number in the low `bits` of `field`. */
static uint64_t sign_extend(uint32_t field, unsigned bits)
{
	const uint64_t sign = UINT64_C(1) << (bits - 1);

	return ((field & (2 * sign - 1)) ^ sign) - sign;
}

/* ---- x86 */

static enum branch_type x86_type(const ZydisDecodedInstruction *decoded)
{
	const bool has_immediate = decoded->raw.imm[0].size > 0;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return has_immediate ? BRANCH_UNCOND : BRANCH_IND;
	case ZYDIS_MNEMONIC_CALL:
		return has_immediate ? BRANCH_CALL : BRANCH_IND_CALL;
	case ZYDIS_MNEMONIC_RET:
		return BRANCH_RET;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_INTO:
		return BRANCH_SYSCALL;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return BRANCH_SYSRET;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return BRANCH_ERET;
	case ZYDIS_MNEMONIC_XBEGIN: /* Zydis counts these among the conditional branches */
	case ZYDIS_MNEMONIC_XEND:
		return BRANCH_UNKNOWN;
	default:
		return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? BRANCH_COND
		                                                        : BRANCH_UNKNOWN;
	}
}

static bool classify_x86(bool is_64_bit, const uint8_t *code, size_t size, uint64_t address,
                         struct branch_instruction *instruction)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;

	if (ZYAN_FAILED(ZydisDecoderInit(
		    &decoder, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
		    is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32)) ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
		return false;
	instruction->type = x86_type(&decoded);
	instruction->length = decoded.length;
	if (instruction->type != BRANCH_UNKNOWN && decoded.raw.imm[0].is_relative) {
		const uint64_t target = address + decoded.length + decoded.raw.imm[0].value.u;

		set_target(instruction, is_64_bit ? target : (uint32_t)target);
	}
	return true;
}

/* ---- arm64 */

static const struct arm64_pattern {
	uint32_t mask;
	uint32_t value;
	enum branch_type type;
	uint8_t offset_shift; /* where a direct branch keeps its distance in words */
	uint8_t offset_bits;
} arm64_patterns[] = {
	{0xfc000000, 0x14000000, BRANCH_UNCOND, 0, 26},  /* b */
	{0xfc000000, 0x94000000, BRANCH_CALL, 0, 26},    /* bl */
	{0xff000000, 0x54000000, BRANCH_COND, 5, 19},    /* b.cond, bc.cond */
	{0x7e000000, 0x34000000, BRANCH_COND, 5, 19},    /* cbz, cbnz */
	{0x7e000000, 0x36000000, BRANCH_COND, 5, 14},    /* tbz, tbnz */
	{0x7e000000, 0x74000000, BRANCH_COND, 5, 9},     /* cb<cc>, cbb<cc>, cbh<cc> */
	{0xfefff000, 0xd61f0000, BRANCH_IND, 0, 0},      /* br, braa, brab, braaz, brabz */
	{0xfefff000, 0xd63f0000, BRANCH_IND_CALL, 0, 0}, /* blr, and its four */
	{0xfffff000, 0xd65f0000, BRANCH_RET, 0, 0},      /* ret, retaa, retab */
	{0xffc0001f, 0x5500001f, BRANCH_RET, 0, 0},      /* retaasppc, retabsppc */
	{0xfffff000, 0xd69f0000, BRANCH_ERET, 0, 0},     /* eret, eretaa, eretab */
	{0xffe0001f, 0xd4000001, BRANCH_SYSCALL, 0, 0},  /* svc */
	{0xffe0001e, 0xd4000002, BRANCH_SYSCALL, 0, 0},  /* hvc, smc */
};

static void classify_arm64(uint32_t word, uint64_t address, struct branch_instruction *instruction)
{
	for (size_t i = 0; i < COUNT_OF(arm64_patterns); i++) {
		const struct arm64_pattern *pattern = &arm64_patterns[i];

		if ((word & pattern->mask) != pattern->value)
			continue;
		instruction->type = pattern->type;
		if (pattern->offset_bits > 0)
			set_target(instruction,
			           address + WORD_SIZE * sign_extend(word >> pattern->offset_shift,
			                                             pattern->offset_bits));
		return;
	}
}

/* ---- POWER */

enum {
	POWER_PREFIX = 1, /* primary opcodes */
	POWER_BC = 16,
	POWER_SC = 17,
	POWER_B = 18,
	POWER_XL_FORM = 19,

	POWER_BCLR = 16, /* extended opcodes of the XL form */
	POWER_RFID = 18,
	POWER_RFI = 50,
	POWER_RFSCV = 82,
	POWER_RFEBB = 146,
	POWER_HRFID = 274,
	POWER_URFID = 306,
	POWER_BCCTR = 528,
	POWER_BCTAR = 560,

	POWER_LINK = 1, /* bits */
	POWER_ABSOLUTE = 2,
	POWER_ALWAYS = 0x14 << 21, /* tests neither a condition nor the counter */
};

/* The type of a branch that can have a condition and can link, given its type with neither. */
static enum branch_type power_variant(uint32_t word, enum branch_type plain)
{
	const bool always = (word & POWER_ALWAYS) == POWER_ALWAYS;

	if (word & POWER_LINK) {
		if (!always)
			return BRANCH_COND_CALL;
		return plain == BRANCH_UNCOND ? BRANCH_CALL : BRANCH_IND_CALL;
	}
	if (always)
		return plain;
	return plain == BRANCH_RET ? BRANCH_COND_RET : BRANCH_COND;
}

static enum branch_type power_xl_type(uint32_t word)
{
	switch ((word >> 1) & 0x3ff) {
	case POWER_BCLR:
		return power_variant(word, BRANCH_RET);
	case POWER_BCCTR:
	case POWER_BCTAR:
		return power_variant(word, BRANCH_IND);
	case POWER_RFSCV:
		return BRANCH_SYSRET;
	case POWER_RFI:
	case POWER_RFID:
	case POWER_RFEBB:
	case POWER_HRFID:
	case POWER_URFID:
		return BRANCH_ERET;
	default:
		return BRANCH_UNKNOWN;
	}
}

static void classify_power(uint32_t word, uint64_t address, struct branch_instruction *instruction)
{
	const uint64_t base = word & POWER_ABSOLUTE ? 0 : address;
	const uint32_t distance = word & ~(uint32_t)(POWER_ABSOLUTE | POWER_LINK);

	switch (word >> 26) {
	case POWER_PREFIX:
		instruction->length = 2 * WORD_SIZE;
		break;
	case POWER_B:
		instruction->type = word & POWER_LINK ? BRANCH_CALL : BRANCH_UNCOND;
		set_target(instruction, base + sign_extend(distance, 26));
		break;
	case POWER_BC:
		instruction->type = power_variant(word, BRANCH_UNCOND);
		set_target(instruction, base + sign_extend(distance, 16));
		break;
	case POWER_SC:
		instruction->type = BRANCH_SYSCALL;
		break;
	case POWER_XL_FORM:
		instruction->type = power_xl_type(word);
		break;
	default:
		break;
	}
}

bool branch_classify(enum arch arch, bool big_endian, const uint8_t *code, size_t size,
                     uint64_t address, struct branch_instruction *instruction)
{
	uint32_t word;

	*instruction = (struct branch_instruction){.type = BRANCH_UNKNOWN};
	if (arch == ARCH_X86_64 || arch == ARCH_X86_32)
		return size > 0 &&
		       classify_x86(arch == ARCH_X86_64, code, size, address, instruction);
	if ((arch != ARCH_ARM64 && arch != ARCH_POWER) || size < WORD_SIZE)
		return false;

	memcpy(&word, code, sizeof(word));
	instruction->length = WORD_SIZE;
	if (arch == ARCH_ARM64)
		classify_arm64(le32toh(word), address, instruction);
	else
		classify_power(big_endian ? be32toh(word) : le32toh(word), address, instruction);
	return instruction->length <= size;
}
