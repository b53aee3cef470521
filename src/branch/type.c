// SPDX-License-Identifier: GPL-2.0-only
#include "branch/type.h"

static const char *const names[BRANCH_TYPE_COUNT] = {
	[BRANCH_UNKNOWN] = "UNKNOWN",
	[BRANCH_COND] = "COND",
	[BRANCH_UNCOND] = "UNCOND",
	[BRANCH_IND] = "IND",
	[BRANCH_CALL] = "CALL",
	[BRANCH_IND_CALL] = "IND_CALL",
	[BRANCH_RET] = "RET",
	[BRANCH_SYSCALL] = "SYSCALL",
	[BRANCH_SYSRET] = "SYSRET",
	[BRANCH_COND_CALL] = "COND_CALL",
	[BRANCH_COND_RET] = "COND_RET",
	[BRANCH_ERET] = "ERET",
	[BRANCH_IRQ] = "IRQ",
	[BRANCH_SERROR] = "SERROR",
	[BRANCH_NO_TX] = "NO_TX",
	[BRANCH_FAULT_ALGN] = "FAULT_ALGN",
	[BRANCH_FAULT_DATA] = "FAULT_DATA",
	[BRANCH_FAULT_INST] = "FAULT_INST",
	[BRANCH_ARCH_1] = "ARCH_1",
	[BRANCH_ARCH_2] = "ARCH_2",
	[BRANCH_ARCH_3] = "ARCH_3",
	[BRANCH_ARCH_4] = "ARCH_4",
	[BRANCH_ARCH_5] = "ARCH_5",
};

static const char *const arm64_names[BRANCH_TYPE_COUNT] = {
	[BRANCH_ARCH_1] = "ARM64_FIQ",        [BRANCH_ARCH_2] = "ARM64_DEBUG_HALT",
	[BRANCH_ARCH_3] = "ARM64_DEBUG_EXIT", [BRANCH_ARCH_4] = "ARM64_DEBUG_INST",
	[BRANCH_ARCH_5] = "ARM64_DEBUG_DATA",
};

const char *branch_type_name(enum branch_type type, enum arch arch)
{
	return arch == ARCH_ARM64 && arm64_names[type] ? arm64_names[type] : names[type];
}
