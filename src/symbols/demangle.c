// SPDX-License-Identifier: GPL-2.0-only
/* C++ and Rust names for people. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

#include "symbols/object.h"

enum {
	MAX_NAME_SIZE = 16 * 1024
};

struct output {
	char text[MAX_NAME_SIZE];
	size_t size;
	jmp_buf on_overflow;
};

typedef int demangler_fn(const char *name, int options, demangle_callbackref emit, void *context);

/* A short name can expand exponentially, and a jump is the only way to stop libiberty. */
static void append(const char *text, size_t size, void *context)
{
	struct output *output = context;

	if (size > sizeof(output->text) - output->size)
		longjmp(output->on_overflow, 1);
	memcpy(output->text + output->size, text, size);
	output->size += size;
}

static char *demangle_with(demangler_fn *demangler, const char *mangled, const char *suffix)
{
	struct output output;

	output.size = 0;
	if (setjmp(output.on_overflow) != 0)
		return NULL;
	if (!demangler(mangled, DMGL_NO_OPTS, append, &output))
		return NULL;
	append(suffix, strlen(suffix), &output);
	return strndup(output.text, output.size);
}

/* NULL if `name` is not mangled. A suffix such as @plt or @@VERSION is kept. */
static char *demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;

	const size_t length = strcspn(name, "@");
	char *mangled = strndup(name, length);
	if (!mangled)
		return NULL;

	/* Rust first: its older names are valid C++ too. */
	char *result = demangle_with(rust_demangle_callback, mangled, name + length);
	if (!result)
		result = demangle_with(cplus_demangle_v3_callback, mangled, name + length);
	free(mangled);
	return result;
}

const char *symbol_name(const struct symbol *symbol)
{
	if (!symbol->demangled) {
		char *demangled = demangle(symbol->linkage_name);

		/* Only the cache changes, and every symbol lies in a table on the heap. */
		((struct symbol *)symbol)->demangled =
			demangled ? demangled : (char *)symbol->linkage_name;
	}
	return symbol->demangled;
}
