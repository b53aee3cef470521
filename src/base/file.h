/* SPDX-License-Identifier: GPL-2.0-only */
/* File input and output that finishes its job. These set errno and leave the message to callers. */
#ifndef BRREC_BASE_FILE_H
#define BRREC_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/buffer.h"

/* Writes all the bytes, through signals, short writes and a non-blocking descriptor. */
bool file_write_all(int fd, const void *bytes, size_t size);
bool file_write_all_at(int fd, const void *bytes, size_t size, off_t offset);

/* Reads until `size` bytes are in or the input ends. Returns how many, or -1. */
ssize_t file_read_all(int fd, void *bytes, size_t size);
ssize_t file_read_all_at(int fd, void *bytes, size_t size, off_t offset);

/*
 * Opens a path from untrusted input for reading, close-on-exec. Anything but a regular file gives
 * -1 and EINVAL without being opened: a FIFO would block, and opening a device can act on it.
 */
int file_open_regular(const char *path);

/*
 * Appends a whole regular file, /proc and /sys included, to `contents`. A NUL follows it, but is
 * not counted in the size. EFBIG beyond `limit` bytes.
 */
bool file_load(const char *path, size_t limit, struct buffer *contents);

/* Reads the first line of a small file, without its newline, cut to fit `line`. */
bool file_read_line(const char *path, char *line, size_t capacity);

/* Raises this process's limit on descriptors as far as it may. False if that gained nothing. */
bool file_raise_descriptor_limit(void);

#endif
