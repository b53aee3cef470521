/* SPDX-License-Identifier: GPL-2.0-only */
/* cmocka, and what most unit tests want beside it. */
#ifndef BRREC_TESTS_UNIT_H
#define BRREC_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "support/random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Like assert_true, but the analyser can see that it does not return on failure. */
#define require(condition)                                                                         \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fail_msg("not true: %s", #condition);                                      \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

/* For a call that fills `err` when it fails. */
#define require_ok(call, err)                                                                      \
	do {                                                                                       \
		if (!(call)) {                                                                     \
			fail_msg("%s: %s", #call, (err)->cause);                                   \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		if (!strstr(text, part))                                                           \
			fail_msg("'%s' is not in '%s'", part, text);                               \
	} while (0)

#define skip_because(reason)                                                                       \
	do {                                                                                       \
		print_message("# skipped: %s\n", reason);                                          \
		skip();                                                                            \
		abort();                                                                           \
	} while (0)

/* All of a test program that cannot be built for this machine. */
#define SKIPPED_MAIN(reason)                                                                       \
	TEST(all)                                                                                  \
	{                                                                                          \
		skip_because(reason);                                                              \
	}                                                                                          \
	int main(void)                                                                             \
	{                                                                                          \
		const struct CMUnitTest tests[] = {cmocka_unit_test(all)};                         \
		return cmocka_run_group_tests(tests, NULL, NULL);                                  \
	}

#endif
