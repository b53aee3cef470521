// SPDX-License-Identifier: GPL-2.0-only
/* Runs one piece of x86-64 code as "first", and then another at the same address as "second". */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../support/subject.h"

#define CODE_ADDRESS ((void *)0x70000000)
#define CODE_SIZE 4096

typedef void loop_fn(long rounds);

/* The one branch of each loop goes back to offset 0: from offset 3, or from offset 4. */
static const uint8_t first_loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3, 0xcc};
static const uint8_t second_loop[] = {0x90, 0x48, 0xff, 0xcf, 0x75, 0xfa, 0xc3};

static void run_as(const char *name, void *code, long ms)
{
	const long end = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + ms * 1000;

	CHECK(code && prctl(PR_SET_NAME, name) == 0);
	while (microseconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
		((loop_fn *)code)(200000);
}

static void rewritten(long ms)
{
	void *code = mmap(CODE_ADDRESS, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
	                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(code == CODE_ADDRESS);
	run_as("first", memcpy(code, first_loop, sizeof(first_loop)), ms);
	run_as("second", memcpy(code, second_loop, sizeof(second_loop)), ms);
}

/* Code from a file looks constant, and /proc shows no difference afterwards. */
static void patched(long ms)
{
	const int file = memfd_create("code", 0);

	CHECK(write(file, first_loop, sizeof(first_loop)) == sizeof(first_loop));

	void *code = mmap(CODE_ADDRESS, CODE_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
	CHECK(code == CODE_ADDRESS);
	run_as("first", code, ms);
	CHECK(mprotect(code, CODE_SIZE, PROT_READ | PROT_WRITE) == 0);
	memcpy(code, second_loop, sizeof(second_loop));
	CHECK(mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC) == 0);
	run_as("second", code, ms);
}

static void run_library(const char *name, const char *path, long ms)
{
	void *library = dlopen(path, RTLD_NOW);

	CHECK(library);
	run_as(name, dlsym(library, name), ms);
	CHECK(dlclose(library) == 0);
}

static void reloaded(long ms)
{
	run_library("first", "./first.so", ms);
	run_library("second", "./second.so", ms);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"rewritten", rewritten}, {"patched", patched}, {"reloaded", reloaded}, {0}};

	return run_scenario(scenarios, argc, argv);
}
