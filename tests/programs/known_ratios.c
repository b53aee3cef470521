// SPDX-License-Identifier: GPL-2.0-only
/*
 * A loop whose conditional branches are taken 1, 2 and 7 times in 8, and whose indirect call goes
 * to `often` 3 times in 4. The assembly keeps the compiler from changing any of that.
 */
#include <stdint.h>
#include <stdlib.h>

#ifdef __x86_64__

#define SKIP_IF(jump, mask, number)                                                                \
	__asm__ volatile("test %1, %0; " jump " 1f; nop; 1:" : : "r"(number), "i"(mask) : "cc")

__attribute__((noinline)) static void decide(uint64_t number)
{
	SKIP_IF("jz", 7, number);  /* taken: 0.125 */
	SKIP_IF("jz", 3, number);  /* taken: 0.25 */
	SKIP_IF("jnz", 7, number); /* taken: 0.875 */
}

__attribute__((noinline)) static void often(void)
{
	__asm__ volatile("nop");
}

__attribute__((noinline)) static void seldom(void)
{
	__asm__ volatile("nop; nop");
}

static void (*volatile const callees[])(void) = {often, often, often, seldom};

int main(int argc, char **argv)
{
	const uint64_t rounds = argc > 1 ? strtoull(argv[1], NULL, 10) : 30000000;

	for (uint64_t number = 0; number < rounds; number++) {
		decide(number);
		callees[number % 4]();
	}
	return 0;
}

#else

int main(void)
{
	return 0;
}

#endif
