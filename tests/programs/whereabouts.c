// SPDX-License-Identifier: GPL-2.0-only
/* Prints its mappings and where one of its functions runs, for tests/tools/resolve. */
#include <stdio.h>

static int landmark(int value)
{
	return value + 1;
}

int main(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[8192];

	if (!maps)
		return 1;
	while (fgets(line, sizeof(line), maps))
		fputs(line, stdout);
	printf("at %p\n", (void *)landmark);
	return fclose(maps) != 0;
}
