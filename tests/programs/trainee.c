// SPDX-License-Identifier: GPL-2.0-only
/*
 * trainee ROUNDS [fork]: branchy work for an optimiser to learn from, in a forked child if asked.
 * Prints a checksum. With -DLIBRARY it is only the work, and with -DCLIENT only the rest.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

unsigned long train(unsigned long rounds);

#ifndef CLIENT
__attribute__((noinline)) static unsigned long collatz_steps(unsigned long value)
{
	unsigned long steps = 0;

	for (; value > 1; steps++) {
		if (value % 2 == 0) {
			value /= 2;
			__asm__ volatile(""); /* keeps the branch */
		} else {
			value = 3 * value + 1;
		}
	}
	return steps;
}

static int compare_bytes(const void *a, const void *b)
{
	return *(const unsigned char *)a - *(const unsigned char *)b;
}

/* Calls through the PLT, and is called back from the C library. */
__attribute__((noinline)) static unsigned long sort_bytes(unsigned long value)
{
	qsort(&value, sizeof(value), 1, compare_bytes);
	return value;
}

__attribute__((noinline)) unsigned long train(unsigned long rounds)
{
	unsigned long sum = 0;

	for (unsigned long round = 1; round <= rounds; round++) {
		sum = sum * 31 + collatz_steps(round % 256);
		if (round % 3 == 0)
			sum += sort_bytes(sum);
	}
	return sum;
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv)
{
	const pid_t child = argc > 2 && strcmp(argv[2], "fork") == 0 ? fork() : 0;
	int status;

	if (argc < 2 || child < 0)
		return 1;
	if (child > 0)
		return waitpid(child, &status, 0) != child || status != 0;
	printf("%lx\n", train(strtoul(argv[1], NULL, 10)));
	return 0;
}
#endif
