// SPDX-License-Identifier: GPL-2.0-only
/* Spends its time in main > outer > (by pointer) middle > inner, without frame pointers. */
#include "../support/subject.h"

#define NO_TAIL_CALL() __asm__ volatile("")

__attribute__((noinline)) static void inner(void)
{
	spin_us(100000);
}

__attribute__((noinline)) static void middle(void)
{
	inner();
	NO_TAIL_CALL();
}

static void (*volatile pointer)(void) = middle;

__attribute__((noinline)) static void outer(void)
{
	pointer();
	NO_TAIL_CALL();
}

int main(void)
{
	outer();
	return 0;
}
