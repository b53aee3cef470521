/* SPDX-License-Identifier: GPL-2.0-only */
/* A temporary folder that stands in for /, with files of /proc and /sys. A failure aborts. */
#ifndef BRREC_TESTS_FAKE_ROOT_H
#define BRREC_TESTS_FAKE_ROOT_H

#include <stddef.h>

struct fake_root {
	char path[256];
	char pmus[320]; /* what stands in for PMU_SYSFS_ROOT */
};

void fake_root_make(struct fake_root *root);
/* Writes a file, such as "/proc/cpuinfo", and the folders above it. */
void fake_root_write(const struct fake_root *root, const char *path, const void *bytes,
                     size_t size);
void fake_root_write_text(const struct fake_root *root, const char *path, const char *text);
/* Writes PMU files from words of the form PATH=LINE: "cpu/type=4 cpu/format/event=config:0-7". */
void fake_root_write_pmus(const struct fake_root *root, const char *words);
void fake_root_remove(const struct fake_root *root);

#endif
