// SPDX-License-Identifier: GPL-2.0-only
/*
 * One program in two layouts, for `brrec diff`. With -DBAD_LAYOUT the compiler is misled about
 * which way the checks go, and each hot function gets a page of its own. It runs for the
 * milliseconds of CPU time in its argument.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef BAD_LAYOUT
#define RARELY(condition) __builtin_expect(condition, 1)
#define HOT __attribute__((noinline, aligned(4096)))
#else
#define RARELY(condition) __builtin_expect(condition, 0)
#define HOT __attribute__((noinline))
#endif

static volatile uint64_t oddities;

static HOT uint64_t validate(uint64_t value)
{
	if (RARELY((value & 0xff) == 1))
		oddities += 1;
	if (RARELY((value & 0xff00) == 0x200))
		oddities += 2;
	if (RARELY((value & 0xff0000) == 0x30000))
		oddities += 3;
	return value + 1;
}

static HOT uint64_t scramble(uint64_t value)
{
	return (value ^ value >> 29) * 0x9e3779b97f4a7c15;
}

int main(int argc, char **argv)
{
	const clock_t end = (argc > 1 ? strtol(argv[1], NULL, 10) : 300) * (CLOCKS_PER_SEC / 1000);
	uint64_t value = 1;

	while (clock() < end)
		for (int i = 0; i < 1000000; i++)
			value = validate(scramble(value));
	printf("%d\n", value != 0);
	return 0;
}
