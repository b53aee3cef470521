// SPDX-License-Identifier: GPL-2.0-only
/*
 * classify FILE: for each hexadecimal address on standard input, prints "ADDRESS LENGTH TYPE
 * TARGET" of the instruction there.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "branch/classify.h"
#include "cli/cli.h"
#include "symbols/object_set.h"

static void print_instruction(const struct object *object, uint64_t address)
{
	const struct object_code code = object_code(object, address);
	struct branch_instruction instruction;

	if (!branch_classify(code.arch, code.big_endian, code.bytes, code.size, address,
	                     &instruction)) {
		printf("%" PRIx64 " invalid\n", address);
		return;
	}
	printf("%" PRIx64 " %u %s ", address, instruction.length,
	       branch_type_name(instruction.type, code.arch));
	if (instruction.has_target)
		printf("%" PRIx64 "\n", instruction.target);
	else
		puts("-");
}

int main(int argc, char **argv)
{
	struct error err;
	struct object_set *objects = object_set_new(NULL, &err);
	const struct object *object =
		objects ? object_set_add_file(objects, argv[argc - 1], &err) : NULL;
	char line[128];

	while (object && fgets(line, sizeof(line), stdin))
		print_instruction(object, strtoull(line, NULL, 16));
	object_set_free(objects);
	return object ? STATUS_OK : cli_fail(&err, STATUS_FAILED);
}
