// SPDX-License-Identifier: GPL-2.0-only
#include "branch/arch.h"

#include <fnmatch.h>

#include "base/macros.h"

enum arch arch_from_name(const char *name)
{
	static const struct {
		const char *pattern;
		enum arch arch;
	} names[] = {
		{"x86_64", ARCH_X86_64}, {"amd64", ARCH_X86_64},   {"i?86", ARCH_X86_32},
		{"x86", ARCH_X86_32},    {"aarch64*", ARCH_ARM64}, {"arm64", ARCH_ARM64},
		{"arm*", ARCH_ARM32},    {"ppc*", ARCH_POWER},     {"powerpc*", ARCH_POWER},
	};

	for (size_t i = 0; name && i < COUNT_OF(names); i++)
		if (fnmatch(names[i].pattern, name, 0) == 0)
			return names[i].arch;
	return ARCH_OTHER;
}
