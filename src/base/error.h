/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Errors that carry their cause.
 *
 * A function that can fail takes a `struct error *` last, fills it and returns false or NULL. On
 * success it leaves the error alone. Only commands print one.
 */
#ifndef BRREC_BASE_ERROR_H
#define BRREC_BASE_ERROR_H

#include <errno.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
	int code;        /* the errno behind it, or 0 */
	char cause[768]; /* one line, lower case, no full stop; may quote untrusted text */
	char fix[768];   /* what the user can do, on one or more lines; may be empty */
};

/* How a lower layer tells the user something that is no failure. The command supplies it. */
typedef void notice_fn(const char *format, ...) PRINTF_LIKE(1);

void error_write(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3);
void error_write_fix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Adds a line to the fix. */
void error_append_fix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_write_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_failed(void)
{
	return false;
}

/*
 * Each of these is false, so `return error_set(...)` reports and fails at once. They are macros so
 * that the compiler and the analyser can see that.
 */

/* Sets the cause and clears the fix. */
#define error_set(err, ...) (error_write(err, 0, __VA_ARGS__), error_failed())
/* The same, followed by ": " and the text of an errno value. */
#define error_code(err, code, ...) (error_write(err, code, __VA_ARGS__), error_failed())
#define error_errno(err, ...) error_code(err, errno, __VA_ARGS__)
#define error_no_memory(err) error_code(err, ENOMEM, "cannot go on")
/* Sets the fix of an error that has its cause. */
#define error_fix(err, ...) (error_write_fix(err, __VA_ARGS__), error_failed())
/* Puts some context and ": " before the cause. */
#define error_prefix(err, ...) (error_write_prefix(err, __VA_ARGS__), error_failed())

#endif
