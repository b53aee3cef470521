/* SPDX-License-Identifier: GPL-2.0-only */
/* The places where executables and their debug files are kept. The caller closes what is found. */
#ifndef BRREC_SYMBOLS_SEARCH_H
#define BRREC_SYMBOLS_SEARCH_H

#include <limits.h>

#include "symbols/elf_file.h"

struct search {
	const char *symfs;        /* "" for none */
	struct build_id build_id; /* a file with another is refused; none accepts any */
	enum arch arch;       /* a file that cannot run there is refused; ARCH_OTHER accepts any */
	struct error refusal; /* about the first file that was there but would not do; or empty */
};

/* A file with code: at a recorded path, or in a cache that is ordered by build-id. */
struct elf_file *search_by_path(struct search *search, const char *path);
struct elf_file *search_by_build_id(struct search *search);
struct elf_file *search_vmlinux(struct search *search);

/* The separate debug file of `file`, which is NULL if only the build-id is known. */
struct elf_file *search_debug_file(struct search *search, const struct elf_file *file);
/* The file of shared DWARF that dwz made `file` refer to. */
struct elf_file *search_supplement(const char *symfs, const struct elf_file *file);

/* Where perf's cache would keep the file `name` for this build-id. False if there is no cache. */
bool search_cache_path(const struct build_id *id, const char *name, char path[PATH_MAX]);

#endif
