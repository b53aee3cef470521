// SPDX-License-Identifier: GPL-2.0-only
#include "record/build_ids.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/build_id.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* With the times and size, since a rebuilt file often gets its old inode back. */
struct file_key {
	uint64_t device;
	uint64_t inode;
	int64_t changed_s;
	int64_t changed_ns;
	int64_t size;
};

struct known_file {
	struct file_key key;
	struct build_id id;
};

struct known_path {
	uint64_t hash;
	struct build_id id;
};

void build_ids_init(struct build_ids *ids)
{
	ids->by_file = TABLE_OF(struct file_key, struct known_file);
	ids->by_path = TABLE_OF(uint64_t, struct known_path);
}

/* Overlay file systems report other devices and high inode bits than the kernel's record does. */
static bool is_mapped_file(const char *path, const struct perfdata_mmap *map, struct stat *status)
{
	return stat(path, status) == 0 &&
	       (map->inode == 0 || (uint32_t)status->st_ino == (uint32_t)map->inode);
}

/* The process may be in a container, and its file may have been deleted; or it may be gone. */
static bool find_mapped_file(const struct perfdata_mmap *map, char *path, size_t capacity,
                             struct stat *status)
{
	snprintf(path, capacity, "/proc/%" PRIu32 "/root%s", map->pid, map->path);
	if (is_mapped_file(path, map, status))
		return true;
	snprintf(path, capacity, "%s", map->path);
	if (is_mapped_file(path, map, status))
		return true;
	snprintf(path, capacity, "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, map->pid,
	         map->start, map->start + map->length);
	return is_mapped_file(path, map, status);
}

static bool read_file_id(struct build_ids *ids, const struct perfdata_mmap *map,
                         struct build_id *id)
{
	char path[PATH_MAX + 32];
	struct stat status;
	bool added;

	if (!find_mapped_file(map, path, sizeof(path), &status))
		return true;

	const struct file_key key = {status.st_dev, status.st_ino, status.st_ctim.tv_sec,
	                             status.st_ctim.tv_nsec, status.st_size};
	struct known_file *file = table_add(&ids->by_file, &key, &added);
	if (!file)
		return false;

	const int fd = added ? file_open_regular(path) : -1;
	if (fd >= 0) {
		file->id = build_id_of_file(fd);
		close(fd);
	}
	*id = file->id;
	return true;
}

/* A module's mapping is named "[module]". */
static struct build_id module_id(const char *path)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(path + 1, "]"), path + 1);
	return build_id_of_module(name);
}

static bool read_id(struct build_ids *ids, const struct perfdata_mmap *map, struct build_id *id,
                    const char **name)
{
	*id = (struct build_id){0};
	*name = map->path;
	if (strncmp(map->path, KERNEL_NAME, strlen(KERNEL_NAME)) == 0) {
		*name = KERNEL_NAME;
		*id = build_id_of_kernel();
	} else if (map->cpumode == PERF_RECORD_MISC_KERNEL && map->path[0] == '[') {
		*id = module_id(map->path);
	} else if (strcmp(map->path, "[vdso]") == 0) {
		/* One below 4 GiB is a 32-bit program's, and not ours. */
		if (map->start > UINT32_MAX)
			*id = build_id_of_vdso();
	} else if (map->path[0] == '/' && map->path[1] != '/') {
		return read_file_id(ids, map, id);
	}
	return true;
}

enum build_id_news build_ids_learn(struct build_ids *ids, const struct perfdata_mmap *map,
                                   struct perfdata_build_id *id, const char **name)
{
	struct build_id found;
	bool added;

	if (!(map->prot & PROT_EXEC) || map->build_id.size > 0)
		return BUILD_ID_NOTHING_NEW;
	if (!read_id(ids, map, &found, name))
		return BUILD_ID_NO_MEMORY;
	if (found.size == 0)
		return BUILD_ID_NOTHING_NEW;
	id->size = found.size;
	memcpy(id->bytes, found.bytes, sizeof(id->bytes));

	const uint64_t hash = table_hash(*name, strlen(*name));
	struct known_path *path = table_add(&ids->by_path, &hash, &added);
	if (!path)
		return BUILD_ID_NO_MEMORY;
	if (!added)
		return build_id_equal(&path->id, &found) ? BUILD_ID_NOTHING_NEW : BUILD_ID_ANOTHER;
	path->id = found;
	return BUILD_ID_FIRST;
}

void build_ids_free(struct build_ids *ids)
{
	table_free(&ids->by_file);
	table_free(&ids->by_path);
}
