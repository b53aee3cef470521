/* SPDX-License-Identifier: GPL-2.0-only */
/* Kinds of branch, and their names. */
#ifndef BRREC_BRANCH_TYPE_H
#define BRREC_BRANCH_TYPE_H

#include "branch/arch.h"

/* The kernel's `type` values, then its `new_type` values from BRANCH_FIRST_EXTENDED on. */
enum branch_type {
	BRANCH_UNKNOWN,
	BRANCH_COND,
	BRANCH_UNCOND,
	BRANCH_IND,
	BRANCH_CALL,
	BRANCH_IND_CALL,
	BRANCH_RET,
	BRANCH_SYSCALL,
	BRANCH_SYSRET,
	BRANCH_COND_CALL,
	BRANCH_COND_RET,
	BRANCH_ERET,
	BRANCH_IRQ,
	BRANCH_SERROR,
	BRANCH_NO_TX,
	BRANCH_FAULT_ALGN,
	BRANCH_FAULT_DATA,
	BRANCH_FAULT_INST,
	BRANCH_ARCH_1,
	BRANCH_ARCH_2,
	BRANCH_ARCH_3,
	BRANCH_ARCH_4,
	BRANCH_ARCH_5,
	BRANCH_TYPE_COUNT,
	BRANCH_FIRST_EXTENDED = BRANCH_FAULT_ALGN,
};

/* perf's name for a type, or "UNKNOWN". `arch` is the recording's. The string is static. */
const char *branch_type_name(enum branch_type type, enum arch arch);

#endif
