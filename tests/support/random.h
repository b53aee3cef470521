/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded random numbers (SplitMix64): the same on every machine. The state is the seed. */
#ifndef BRREC_TESTS_RANDOM_H
#define BRREC_TESTS_RANDOM_H

#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
	value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
	return value ^ (value >> 31);
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return random_next(state) % limit;
}

#endif
