/* SPDX-License-Identifier: GPL-2.0-only */
#include "record/lookahead/executor/region.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "record/lookahead/executor/machine.h"

#define HUGE_PAGE (2 * MIB)

bool region_map(struct region *region, size_t size, struct error *err)
{
	const size_t reserved = size + HUGE_PAGE + 2 * PAGE_BYTES;
	uint8_t *first = mmap(NULL, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (first == MAP_FAILED)
		return error_errno(err, "cannot map memory for look-ahead");

	uint8_t *bytes = (uint8_t *)ROUND_UP((uintptr_t)first + PAGE_BYTES, HUGE_PAGE);
	uint8_t *after_guard = bytes + size + PAGE_BYTES;

	/* Trimming can only fail to be tidy: there may be nothing to trim. */
	(void)munmap(first, (size_t)(bytes - PAGE_BYTES - first));
	(void)munmap(after_guard, (size_t)(first + reserved - after_guard));
	*region = (struct region){.bytes = bytes, .size = size};
	if (mprotect(bytes, size, PROT_READ | PROT_WRITE) != 0)
		return error_errno(err, "cannot map memory for look-ahead");
	/* The TLB is cold at each pause. Huge pages help where they can be had. */
	(void)madvise(bytes, size, MADV_HUGEPAGE);
	return true;
}

bool region_map_code(struct region *region, size_t size, struct error *err)
{
	/* Not a memfd, which RLIMIT_FSIZE would limit. */
	void *writable =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (writable == MAP_FAILED)
		return error_errno(err, "cannot map memory for look-ahead");

	void *executable = mremap(writable, 0, size, MREMAP_MAYMOVE);

	if (executable != MAP_FAILED && mprotect(executable, size, PROT_READ | PROT_EXEC) == 0) {
		*region =
			(struct region){.bytes = writable, .executable = executable, .size = size};
		return true;
	}
	(void)error_errno(err, "cannot map executable memory for look-ahead");
	(void)munmap(writable, size);
	if (executable != MAP_FAILED)
		(void)munmap(executable, size);
	return error_fix(err, "Allow brrec to generate code: SELinux's execmem rule and systemd's "
	                      "MemoryDenyWriteExecute forbid it.");
}

void region_unmap(struct region *region)
{
	if (region->executable) {
		(void)munmap((void *)region->executable, region->size);
		(void)munmap(region->bytes, region->size);
	} else if (region->bytes) {
		(void)munmap(region->bytes - PAGE_BYTES, region->size + 2 * PAGE_BYTES);
	}
	*region = (struct region){0};
}

void region_warm(struct region *region, size_t size)
{
	for (; region->warm < MIN(size, region->size); region->warm += PAGE_BYTES) {
		volatile uint8_t *byte = region->bytes + region->warm;

		*byte = *byte;
		if (region->executable)
			(void)*(const volatile uint8_t *)(region->executable + region->warm);
	}
}

int region_address_bits(void)
{
	void *const high = (void *)((uintptr_t)1 << 50);
	void *probe = mmap(high, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (probe == MAP_FAILED)
		return 48;
	(void)munmap(probe, PAGE_BYTES);
	return (uintptr_t)probe >> 47 ? 57 : 48;
}
