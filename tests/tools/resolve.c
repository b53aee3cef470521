// SPDX-License-Identifier: GPL-2.0-only
/*
 * resolve [SYMFS]: resolves addresses in one process. Standard input has lines of
 *
 *   id PATH HEX                an entry of the build-id table
 *   arch NAME                  the recording's architecture
 *   kernel START OFFSET PATH   a kernel mapping, 256 MiB long
 *   at ADDRESS                 prints "ADDRESS|SYMBOL+OFFSET|FILE:LINE|OBJECT|PROBLEM"
 *
 * and lines of /proc/PID/maps.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "cli/cli.h"
#include "symbols/address_space.h"

#define PID 4000000

static const char *take_word(char **rest)
{
	const char *word = *rest ? strsep(rest, " ") : "";

	if (*rest)
		*rest += strspn(*rest, " ");
	return word;
}

static uint64_t take_hex(char **rest)
{
	return strtoull(take_word(rest), NULL, 16);
}

static void print_place(struct address_spaces *spaces, uint64_t address)
{
	const struct location at = address_space_resolve(address_spaces_get(spaces, PID), address);
	const struct symbol *symbol = object_symbol(at.object, at.address);
	const struct source_line line = object_line(at.object, at.address);
	const char *problem = object_problem(at.object);

	printf("%" PRIx64 "|", at.address);
	if (symbol)
		printf("%s+%" PRIx64, symbol_name(symbol), at.address - symbol->start);
	putchar('|');
	if (line.file)
		printf("%s:%u", text_base_name(line.file), line.line);
	printf("|%s|%s\n", object_name(at.object), problem ? problem : "");
}

static bool set_id(struct address_spaces *spaces, char *rest, struct error *err)
{
	char *hex = strrchr(rest, ' ');
	struct build_id id = {0};

	if (!hex)
		return error_set(err, "id takes a path and a build-id");
	for (*hex++ = '\0'; hex[0] && hex[1] && id.size < BUILD_ID_MAX_SIZE; hex += 2)
		id.bytes[id.size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
	return address_spaces_set_build_id(spaces, rest, &id, err);
}

static bool obey(struct address_spaces *spaces, char *rest, struct error *err)
{
	const char *word = take_word(&rest);
	struct mapping_event event = {.pid = PID};
	char *dash = NULL;

	if (!rest)
		return error_set(err, "'%s' needs more", word);
	if (strcmp(word, "id") == 0)
		return set_id(spaces, rest, err);
	if (strcmp(word, "at") == 0) {
		print_place(spaces, take_hex(&rest));
		return true;
	}
	if (strcmp(word, "arch") == 0) {
		address_spaces_set_arch(spaces, arch_from_name(rest));
		return true;
	}
	event.kernel = strcmp(word, "kernel") == 0;
	event.start = event.kernel ? take_hex(&rest) : strtoull(word, &dash, 16);
	event.length = event.kernel ? 256 * MIB : strtoull(dash + 1, NULL, 16) - event.start;
	event.data = !event.kernel && !strchr(take_word(&rest), 'x');
	event.file_offset = take_hex(&rest);
	for (int skipped = 0; !event.kernel && skipped < 2; skipped++)
		take_word(&rest); /* the device and the inode */
	event.path = rest ? rest : "";
	return address_spaces_map(spaces, &event, err);
}

int main(int argc, char **argv)
{
	struct error err;
	struct object_set *objects = object_set_new(argc > 1 ? argv[1] : NULL, &err);
	struct address_spaces *spaces = objects ? address_spaces_new(objects, &err) : NULL;
	bool ok = spaces != NULL;
	char line[8192];

	while (ok && fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		ok = obey(spaces, line, &err);
	}
	address_spaces_free(spaces);
	object_set_free(objects);
	return ok ? STATUS_OK : cli_fail(&err, STATUS_FAILED);
}
