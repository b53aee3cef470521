// SPDX-License-Identifier: GPL-2.0-only
/* Code whose right counts are known, in the places where a sampler is apt to miss it. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../support/subject.h"

#define COPY_SIZE (200 * 1000)
#define SCATTER_SIZE (1U << 25)

#ifdef __x86_64__
#define RETURN_INSTRUCTION "\xc3"
#else
#define RETURN_INSTRUCTION "\xc0\x03\x5f\xd6" /* arm64's */
#endif

static volatile unsigned sink;

WORKER(after_syscall)
WORKER(after_clock)
WORKER(after_rdtsc)
WORKER(after_copy)
WORKER(after_nothing)

static void repeat_for(long ms, void (*round)(void))
{
	const long end = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + ms * 1000;

	while (microseconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
		for (int i = 0; i < 200; i++)
			round();
}

static void run_five(void)
{
	struct timespec now;

	(void)syscall(SYS_getppid);
	after_syscall();
	(void)clock_gettime(CLOCK_MONOTONIC, &now);
	after_clock();
#ifdef __x86_64__
	static char from[COPY_SIZE], to[COPY_SIZE];
	char *source = from, *destination = to;
	size_t size = COPY_SIZE;

	__asm__ volatile("rdtsc" : : : "rax", "rdx");
	after_rdtsc();
	__asm__ volatile("rep movsb" : "+S"(source), "+D"(destination), "+c"(size) : : "memory");
	after_copy();
#endif
	after_nothing();
	__asm__ volatile(""); /* or that call would be a jump */
}

static void five(long ms)
{
	repeat_for(ms, run_five);
}

static int ends[2];

/* The path is right only if the executor sees both a call's result and what it wrote. */
static void pass_byte(void)
{
	const char sent = (char)(++sink % 3);
	char received = 3;

	CHECK(write(ends[1], &sent, 1) == 1 && read(ends[0], &received, 1) == 1);
	CHECK(received == sent && close(-1) == -1);
	(received == 0 ? after_syscall : received == 1 ? after_clock : after_nothing)();
}

static void results(long rounds)
{
	CHECK(pipe(ends) == 0);
	while (rounds-- > 0)
		pass_byte();
}

/* Filling memory takes long and takes few branches, so a stack that begins in it reaches the nap.
 */
static void nap(long ms)
{
	static char filled[COPY_SIZE];

	for (int i = 0; i < 300; i++) {
		char *next = filled;
		size_t size = sizeof(filled);

#ifdef __x86_64__ /* where memset may be a loop */
		__asm__ volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(i) : "memory");
#else
		__asm__ volatile("" : : "r"(memset(next, i, size)) : "memory");
#endif
	}
	usleep((useconds_t)ms * 1000);
}

/* Calls an empty function in a mapping of its own, as a compiler at run time might. */
static void call_passing_code(void)
{
	uint8_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(code != MAP_FAILED);
	memcpy(code, RETURN_INSTRUCTION, sizeof(RETURN_INSTRUCTION));
	__builtin___clear_cache((char *)code, (char *)code + sizeof(RETURN_INSTRUCTION));
	((void (*)(void))code)();
	CHECK(munmap(code, 4096) == 0);
	for (int i = 0; i < 20; i++)
		after_nothing();
}

static void passing_code(long ms)
{
	repeat_for(ms, call_passing_code);
}

static uint8_t *scattered;

#define READER(name, mask)                                                                         \
	void name(void);                                                                           \
	__attribute__((noinline)) void name(void)                                                  \
	{                                                                                          \
		unsigned place = sink, sum = 0;                                                    \
		for (int i = 0; i < 1000; i++) {                                                   \
			place = place * 1664525 + 1013904223;                                      \
			sum += scattered[(place >> 5) & (mask)];                                   \
			__asm__ volatile("" : "+r"(sum));                                          \
		}                                                                                  \
		sink = place + sum;                                                                \
	}

READER(few_pages, 4095)
READER(many_pages, SCATTER_SIZE - 1)

/* Equal times in a loop whose stacks are cheap, and in one whose stacks touch a page a branch. */
static void uneven_pauses(long ms)
{
	scattered = mmap(NULL, SCATTER_SIZE, PROT_READ | PROT_WRITE,
	                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	CHECK(scattered != MAP_FAILED);
	repeat_for(ms, few_pages);
	repeat_for(ms, many_pages);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"five", five},
		{"results", results},
		{"nap", nap},
		{"passing-code", passing_code},
		{"uneven-pauses", uneven_pauses},
		{0},
	};

	return run_scenario(scenarios, argc, argv);
}
