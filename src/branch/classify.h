/* SPDX-License-Identifier: GPL-2.0-only */
/* The type of a branch from its instruction, for x86, arm64 and POWER, on any host. */
#ifndef BRREC_BRANCH_CLASSIFY_H
#define BRREC_BRANCH_CLASSIFY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "branch/type.h"

struct branch_instruction {
	enum branch_type type; /* BRANCH_UNKNOWN if it is no branch */
	uint8_t length;
	bool has_target; /* a direct branch */
	uint64_t target;
};

/*
 * Decodes the instruction at the start of `code`, which lies at `address`. False if it is cut short
 * or, on x86, invalid, and for other architectures. `big_endian` matters only on POWER.
 */
bool branch_classify(enum arch arch, bool big_endian, const uint8_t *code, size_t size,
                     uint64_t address, struct branch_instruction *instruction);

/* Whether an instruction of this type branches every time, so that no fall-through passes it. */
static inline bool branch_type_is_always_taken(enum branch_type type)
{
	return type == BRANCH_UNCOND || type == BRANCH_IND || type == BRANCH_CALL ||
	       type == BRANCH_IND_CALL || type == BRANCH_RET || type == BRANCH_SYSRET ||
	       type == BRANCH_ERET;
}

#endif
