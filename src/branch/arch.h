/* SPDX-License-Identifier: GPL-2.0-only */
/* The architecture of a recording, which need not be the host's. */
#ifndef BRREC_BRANCH_ARCH_H
#define BRREC_BRANCH_ARCH_H

enum arch {
	ARCH_OTHER,
	ARCH_X86_64,
	ARCH_X86_32,
	ARCH_ARM64,
	ARCH_ARM32,
	ARCH_POWER,
};

/* From a name as `uname -m` prints it. NULL and unknown names give ARCH_OTHER. */
enum arch arch_from_name(const char *name);

#endif
