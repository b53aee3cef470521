// SPDX-License-Identifier: GPL-2.0-only
/* Compiled code of the usual kinds: recursion, a jump table, callbacks and the C library. */
#include <stdio.h>

#include "../support/random.h"
#include "../support/subject.h"

#ifndef ROUNDS
#define ROUNDS 40
#endif

static int compare(const void *first, const void *second)
{
	return strcmp(first, second);
}

static uint64_t evaluate(uint64_t *seed, int depth)
{
	switch (depth == 0 ? 0 : random_below(seed, 6)) {
	case 1:
		return evaluate(seed, depth - 1) * 3;
	case 2:
		return evaluate(seed, depth - 1) >> 2;
	case 3:
		return ~evaluate(seed, depth - 1) + 5;
	case 4:
		return evaluate(seed, depth - 1) % 1001;
	case 5:
		return evaluate(seed, depth - 1) ^ 77;
	default:
		return random_next(seed);
	}
}

int main(void)
{
	static char words[4000][24];
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < 4000; i++)
			snprintf(words[i], sizeof(*words), "%llu",
			         (unsigned long long)evaluate(&seed, 8));
		qsort(words, 4000, sizeof(*words), compare);
	}
	return 0;
}
