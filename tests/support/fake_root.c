// SPDX-License-Identifier: GPL-2.0-only
#include "support/fake_root.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "record/events/pmu.h"

static _Noreturn void give_up(const char *path)
{
	perror(path);
	abort();
}

void fake_root_make(struct fake_root *root)
{
	const char *temporary = getenv("TMPDIR");

	snprintf(root->path, sizeof(root->path), "%s/brrec-root-XXXXXX",
	         temporary ? temporary : "/tmp");
	if (!mkdtemp(root->path))
		give_up(root->path);
	snprintf(root->pmus, sizeof(root->pmus), "%s" PMU_SYSFS_ROOT, root->path);
}

void fake_root_write(const struct fake_root *root, const char *path, const void *bytes, size_t size)
{
	char full[PATH_MAX];

	snprintf(full, sizeof(full), "%s%s", root->path, path);
	for (char *slash = full + strlen(root->path); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(full, 0700) != 0 && errno != EEXIST)
			give_up(full);
		*slash = '/';
	}

	FILE *file = fopen(full, "we");
	if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
		give_up(full);
}

void fake_root_write_text(const struct fake_root *root, const char *path, const char *text)
{
	fake_root_write(root, path, text, strlen(text));
}

void fake_root_write_pmus(const struct fake_root *root, const char *words)
{
	while (*(words += strspn(words, " ")) != '\0') {
		const int length = (int)strcspn(words, " ");
		const int name_length = (int)strcspn(words, "=");
		char path[256];
		char line[256];

		snprintf(path, sizeof(path), PMU_SYSFS_ROOT "/%.*s", name_length, words);
		snprintf(line, sizeof(line), "%.*s\n", length - name_length - 1,
		         words + name_length + 1);
		fake_root_write_text(root, path, line);
		words += length;
	}
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	return remove(path);
}

void fake_root_remove(const struct fake_root *root)
{
	if (nftw(root->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
		give_up(root->path);
}
