/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a small arm64 program that keeps to a dozen instructions. It shares nothing with brrec. */
#ifndef BRREC_TESTS_ARM64_H
#define BRREC_TESTS_ARM64_H

#include "base/buffer.h"

struct arm64 {
	struct buffer file;
	uint64_t base; /* where the file's first byte is mapped */
	uint64_t pc;
	uint64_t x[32];
	bool zero;
	uint64_t exception_return;
	uint64_t stack[64];
	size_t depth;
};

/* What one instruction did. */
struct arm64_step {
	uint64_t address;
	const char *type; /* brrec's name, for a branch or a system call; else NULL */
	bool taken;
	bool indirect;
	bool links;
};

/* Both end the process if the program is not as they expect. */
void arm64_load(struct arm64 *cpu, const char *path);
/* False at a BRK. A system call only steps past itself. */
bool arm64_step(struct arm64 *cpu, struct arm64_step *step);

#endif
