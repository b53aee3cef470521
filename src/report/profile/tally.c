// SPDX-License-Identifier: GPL-2.0-only
#include "report/profile/tally.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "base/table.h"

/*
 * A collision costs a mispredicted branch, far more than the look-up, so the table stays sparse for
 * as long as that is cheap.
 */
enum {
	FIRST_SLOTS = 1 << 8,
	SPARSE_SLOTS = 1 << 17,
	MAX_SLOTS = 1 << 18,
};

static size_t slot_count(const struct tally *tally)
{
	return tally->index.mask + 1;
}

/* The slots are mapped, to be aligned, and to get huge pages where the system has any to give. */
static bool allocate(struct tally *tally, size_t count)
{
	const size_t size = count * sizeof(struct tally_slot);
	uint32_t *notes = malloc(count * sizeof(*notes));
	void *slots =
		notes ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
		      : MAP_FAILED;

	if (slots == MAP_FAILED) {
		free(notes);
		return false;
	}
	(void)madvise(slots, size, MADV_HUGEPAGE);
	/* A page that is read before it is written would fault twice. */
	memset(slots, 0, size);
	tally->index.slots = slots;
	tally->index.mask = count - 1;
	tally->notes = notes;
	return true;
}

bool tally_init(struct tally *tally, tally_drain_fn *drain, void *context)
{
	*tally = (struct tally){.drain = drain, .context = context};
	for (size_t i = 0; i < COUNT_OF(tally->index.factors); i++)
		tally->index.factors[i] = table_hash(&i, sizeof(i)) | 1;
	return allocate(tally, FIRST_SLOTS);
}

void tally_free(struct tally *tally)
{
	if (tally->index.slots)
		(void)munmap(tally->index.slots, slot_count(tally) * sizeof(struct tally_slot));
	free(tally->notes);
	tally->index.slots = NULL;
	tally->notes = NULL;
}

void tally_drain(struct tally *tally)
{
	for (size_t i = 0; i < slot_count(tally); i++) {
		struct tally_slot *slot = &tally->index.slots[i];

		if (slot->sum == 0)
			continue;
		tally->drain(tally->context, &(struct tally_count){
						     .key = slot->key,
						     .note = tally->notes[i],
						     .count = slot->sum & TALLY_MAX_COUNT,
						     .values = slot->sum >> TALLY_COUNT_BITS,
					     });
		slot->sum = 0;
	}
}

void tally_clear(struct tally *tally)
{
	tally_drain(tally);
	memset(tally->index.slots, 0, slot_count(tally) * sizeof(struct tally_slot));
	tally->used = 0;
}

void tally_expect(struct tally *tally, size_t count)
{
	if (tally->pending + count > TALLY_MAX_COUNT) {
		tally_drain(tally);
		tally->pending = 0;
	}
	tally->pending += count;
}

static struct tally_slot *place(struct tally *tally, struct tally_slot slot, uint32_t note)
{
	struct tally_slot *vacant = tally_find(&tally->index, slot.key);

	*vacant = slot;
	tally->notes[vacant - tally->index.slots] = note;
	return vacant;
}

static bool grow(struct tally *tally)
{
	struct tally old = *tally;

	if (slot_count(&old) == MAX_SLOTS || !allocate(tally, 2 * slot_count(&old)))
		return false;
	for (size_t i = 0; i < slot_count(&old); i++)
		if (old.index.slots[i].key.tag != 0)
			place(tally, old.index.slots[i], old.notes[i]);
	tally_free(&old);
	return true;
}

/*
 * At its largest the table gets crowded, since starting afresh means resolving every key again. The
 * hot keys came early, and keep their short probes.
 */
static size_t key_limit(size_t slots)
{
	if (slots == MAX_SLOTS)
		return slots / 8 * 7;
	return slots / (slots < SPARSE_SLOTS ? 8 : 2);
}

struct tally_slot *tally_insert(struct tally *tally, struct tally_key key, uint32_t note)
{
	if (tally->used >= key_limit(slot_count(tally)) && !grow(tally))
		tally_clear(tally);
	tally->used++;
	return place(tally, (struct tally_slot){.key = key}, note);
}
