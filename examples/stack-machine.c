// SPDX-License-Identifier: GPL-2.0-only
/*
 * Something to record: a tiny bytecode interpreter counts Collatz steps, and the C library sorts
 * the counts. Between them they take every common kind of branch, near and far.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum opcode {
	PUSH,
	DUP,
	ADD,
	MULTIPLY,
	HALVE,
	IS_ODD,
	IS_ONE,
	JUMP,
	JUMP_IF,
	COUNT,
	HALT
};

enum {
	NUMBERS = 20000,
	ROUNDS = 20
};

static const uint8_t collatz[] = {
	/* clang-format off */
	/*  0 */ DUP, IS_ONE, JUMP_IF, 20,
	/*  4 */ COUNT, DUP, IS_ODD, JUMP_IF, 12,
	/*  9 */ HALVE, JUMP, 0,
	/* 12 */ PUSH, 3, MULTIPLY, PUSH, 1, ADD, JUMP, 0,
	/* 20 */ HALT,
	/* clang-format on */
};

struct stack {
	uint64_t values[4];
	uint64_t *top;
};

__attribute__((noinline)) static void push(struct stack *stack, uint64_t value)
{
	*++stack->top = value;
}

static uint64_t pop(struct stack *stack)
{
	return *stack->top--;
}

__attribute__((noinline)) static unsigned interpret(const uint8_t *program, uint64_t argument)
{
	struct stack stack = {.values = {argument}, .top = stack.values};
	unsigned count = 0;
	uint64_t operand;

	for (const uint8_t *next = program;;) {
		switch (*next++) {
		case PUSH:
			push(&stack, *next++);
			break;
		case DUP:
			push(&stack, *stack.top);
			break;
		case ADD:
			operand = pop(&stack);
			*stack.top += operand;
			break;
		case MULTIPLY:
			operand = pop(&stack);
			*stack.top *= operand;
			break;
		case HALVE:
			*stack.top /= 2;
			break;
		case IS_ODD:
			*stack.top %= 2;
			break;
		case IS_ONE:
			*stack.top = *stack.top == 1;
			break;
		case JUMP:
			next = program + *next;
			break;
		case JUMP_IF:
			next = pop(&stack) ? program + *next : next + 1;
			break;
		case COUNT:
			count++;
			break;
		default:
			return count;
		}
	}
}

static int compare_steps(const void *left, const void *right)
{
	const unsigned a = *(const unsigned *)left;
	const unsigned b = *(const unsigned *)right;

	return (a > b) - (a < b);
}

int main(void)
{
	static unsigned steps[NUMBERS];
	unsigned longest = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		for (unsigned i = 0; i < NUMBERS; i++)
			steps[i] = interpret(collatz, 1 + round * NUMBERS + i);
		qsort(steps, NUMBERS, sizeof(*steps), compare_steps);
		if (steps[NUMBERS - 1] > longest)
			longest = steps[NUMBERS - 1];
	}
	printf("The longest Collatz chain up to %d takes %u steps.\n", NUMBERS * ROUNDS, longest);
	return 0;
}
