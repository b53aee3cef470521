// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/search.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/text.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* One search in progress: it tries path after path until `found` is set. */
struct attempt {
	struct search *search;
	bool wants_code;
	const uint32_t *checksum; /* the CRC-32 that a debuglink demands, or NULL */
	struct elf_file *found;
};

static bool can_run_on(enum arch file, enum arch machine)
{
	/* A 32-bit perf on a 64-bit kernel can name either. */
	if (machine == ARCH_X86_64 || machine == ARCH_X86_32)
		return file == ARCH_X86_64 || file == ARCH_X86_32;
	if (machine == ARCH_ARM64 || machine == ARCH_ARM32)
		return file == ARCH_ARM64 || file == ARCH_ARM32;
	return machine == ARCH_OTHER || file == machine;
}

static bool check(const struct attempt *attempt, const struct elf_file *file, struct error *err)
{
	const struct build_id *wanted = &attempt->search->build_id;

	if (wanted->size > 0 && !build_id_equal(&file->build_id, wanted))
		return error_set(err, "%s has %s%s, but %s was recorded", file->path,
		                 file->build_id.size > 0 ? "build-id " : "no build-id",
		                 build_id_text(&file->build_id).text, build_id_text(wanted).text);
	if (wanted->size == 0 && !can_run_on(file->arch, attempt->search->arch))
		return error_set(err, "%s is for another architecture", file->path);
	if (attempt->wants_code && !elf_file_check_code(file, err))
		return false;
	if (attempt->checksum && crc32_z(0, file->image, file->size) != *attempt->checksum)
		return error_set(err, "%s is the debug file of another build", file->path);
	return true;
}

PRINTF_LIKE(2) static void try_path(struct attempt *attempt, const char *format, ...)
{
	char path[PATH_MAX];
	struct error err;
	va_list arguments;

	if (attempt->found)
		return;
	va_start(arguments, format);
	const int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= sizeof(path))
		return;

	struct elf_file *file = elf_file_open(path, &err);
	if (file && check(attempt, file, &err)) {
		attempt->found = file;
		return;
	}
	elf_file_close(file);
	if (err.code != ENOENT && err.code != ENOTDIR && attempt->search->refusal.cause[0] == '\0')
		attempt->search->refusal = err;
}

struct elf_file *search_by_path(struct search *search, const char *path)
{
	struct attempt attempt = {.search = search, .wants_code = true};

	if (search->symfs[0] != '\0') {
		try_path(&attempt, "%s%s%s", search->symfs, path[0] == '/' ? "" : "/", path);
		try_path(&attempt, "%s/%s", search->symfs, text_base_name(path));
	}
	/* Under --symfs, only a build-id can vouch for this machine's own file. */
	if (search->symfs[0] == '\0' || search->build_id.size > 0)
		try_path(&attempt, "%s", path);
	return attempt.found;
}

bool search_cache_path(const struct build_id *id, const char *name, char path[PATH_MAX])
{
	const struct build_id_text hex = build_id_text(id);
	const char *cache = getenv("PERF_BUILDID_DIR");
	const char *root = cache ? cache : getenv("HOME");

	return root && id->size > 0 &&
	       snprintf(path, PATH_MAX, "%s%s/.build-id/%.2s/%s/%s", root, cache ? "" : "/.debug",
	                hex.text, hex.text + 2, name) < PATH_MAX;
}

/* perf's cache: the user's, and one that `perf archive` left under --symfs. */
static void try_caches(struct attempt *attempt, const char *name)
{
	const struct search *search = attempt->search;
	const struct build_id_text hex = build_id_text(&search->build_id);
	char path[PATH_MAX];

	if (search->symfs[0] != '\0') {
		try_path(attempt, "%s/.debug/.build-id/%.2s/%s/%s", search->symfs, hex.text,
		         hex.text + 2, name);
		try_path(attempt, "%s/.build-id/%.2s/%s/%s", search->symfs, hex.text, hex.text + 2,
		         name);
	}
	if (search_cache_path(&search->build_id, name, path))
		try_path(attempt, "%s", path);
}

static void try_build_id_folder(struct attempt *attempt, const char *folder, const char *suffix)
{
	const struct search *search = attempt->search;
	const struct build_id_text hex = build_id_text(&search->build_id);

	if (search->symfs[0] != '\0')
		try_path(attempt, "%s%s/.build-id/%.2s/%s%s", search->symfs, folder, hex.text,
		         hex.text + 2, suffix);
	try_path(attempt, "%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2, suffix);
}

struct elf_file *search_by_build_id(struct search *search)
{
	struct search quiet = *search; /* a debug file in these places is no news */
	struct attempt attempt = {.search = &quiet, .wants_code = true};

	if (search->build_id.size == 0)
		return NULL;
	try_caches(&attempt, "elf");
	try_caches(&attempt, "vdso");
	try_build_id_folder(&attempt, "/usr/lib", "");
	try_build_id_folder(&attempt, DEBUG_ROOT, "");
	try_build_id_folder(&attempt, DEBUG_ROOT, ".debug"); /* some are whole, as vmlinux is */
	return attempt.found;
}

struct elf_file *search_vmlinux(struct search *search)
{
	struct search quiet = *search; /* this machine's kernel need not be the recorded one */
	struct attempt attempt = {.search = search, .wants_code = true};
	struct utsname host;

	if (search->symfs[0] != '\0')
		try_path(&attempt, "%s/vmlinux", search->symfs);
	if (search->build_id.size > 0 && uname(&host) == 0) {
		attempt.search = &quiet;
		try_path(&attempt, "/boot/vmlinux-%s", host.release);
		try_path(&attempt, DEBUG_ROOT "/boot/vmlinux-%s", host.release);
		try_path(&attempt, DEBUG_ROOT "/lib/modules/%s/vmlinux", host.release);
		try_path(&attempt, "/lib/modules/%s/build/vmlinux", host.release);
	}
	return attempt.found;
}

/* A link section holds a name and its NUL, then more. Returns the name, or NULL. */
static const char *read_link(const struct elf_file *file, const char *section_name, size_t *size)
{
	struct elf_section section;

	if (!elf_file_find_section(file, section_name, &section))
		return NULL;

	const Elf_Data *data = elf_rawdata(section.handle, NULL);
	if (!data || !data->d_buf || !memchr(data->d_buf, '\0', data->d_size))
		return NULL;
	*size = data->d_size;
	return data->d_buf;
}

/* The folder that really holds `file`, with its final slash. */
static bool folder_of(const struct elf_file *file, char folder[PATH_MAX])
{
	if (!realpath(file->path, folder))
		return false;
	folder[text_base_name(folder) - folder] = '\0';
	return true;
}

static void try_debuglink(struct attempt *attempt, const struct elf_file *file)
{
	const char *symfs = attempt->search->symfs;
	char folder[PATH_MAX];
	uint32_t checksum;
	size_t size;
	const char *name = read_link(file, ".gnu_debuglink", &size);

	if (!name || size < strlen(name) + 1 + sizeof(checksum) || !folder_of(file, folder))
		return;
	memcpy(&checksum, name + size - sizeof(checksum), sizeof(checksum));
	checksum = file->big_endian ? be32toh(checksum) : le32toh(checksum);
	attempt->checksum = attempt->search->build_id.size == 0 ? &checksum : NULL;

	if (strcmp(name, text_base_name(file->path)) != 0)
		try_path(attempt, "%s%s", folder, name);
	try_path(attempt, "%s.debug/%s", folder, name);
	if (symfs[0] != '\0' && strncmp(folder, symfs, strlen(symfs)) == 0)
		try_path(attempt, "%s" DEBUG_ROOT "%s%s", symfs, folder + strlen(symfs), name);
	try_path(attempt, DEBUG_ROOT "%s%s", folder, name);
	attempt->checksum = NULL;
}

struct elf_file *search_debug_file(struct search *search, const struct elf_file *file)
{
	struct attempt attempt = {.search = search};

	if (search->build_id.size > 0) {
		try_build_id_folder(&attempt, DEBUG_ROOT, ".debug");
		try_caches(&attempt, "debug");
	}
	if (file)
		try_debuglink(&attempt, file);
	return attempt.found;
}

struct elf_file *search_supplement(const char *symfs, const struct elf_file *file)
{
	char folder[PATH_MAX];
	size_t size;
	const char *name = read_link(file, ".gnu_debugaltlink", &size);

	if (!name)
		return NULL;

	const size_t name_size = strlen(name) + 1;
	struct search search = {
		.symfs = symfs,
		.build_id = build_id_from_bytes(name + name_size, size - name_size),
	};
	struct attempt attempt = {.search = &search};
	if (search.build_id.size == 0)
		return NULL;
	try_build_id_folder(&attempt, DEBUG_ROOT, ".debug");
	if (name[0] == '/') {
		try_path(&attempt, "%s%s", symfs, name);
		try_path(&attempt, "%s", name);
	} else if (folder_of(file, folder)) {
		try_path(&attempt, "%s%s", folder, name);
	}
	return attempt.found;
}
