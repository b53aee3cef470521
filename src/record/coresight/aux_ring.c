// SPDX-License-Identifier: GPL-2.0-only
#include "record/coresight/aux_ring.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/macros.h"

int aux_ring_map(struct aux_ring *ring, size_t size)
{
	ring->control->aux_offset = ring->control->data_offset + ring->control->data_size;
	ring->control->aux_size = size;
	/* Writable, or the kernel would overwrite what has not been read. */
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd,
	                   (off_t)ring->control->aux_offset);

	if (bytes == MAP_FAILED)
		return errno;
	ring->bytes = bytes;
	ring->size = size;
	return 0;
}

void aux_ring_unmap(struct aux_ring *ring)
{
	if (ring->bytes)
		(void)munmap(ring->bytes, ring->size);
	ring->bytes = NULL;
}

bool aux_ring_take(struct aux_ring *ring, struct auxtrace_record *record, struct buffer *payload)
{
	const uint64_t head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	/* Should a driver ever overrun the tail, only the last lap is left. */
	const size_t size = MIN(head - ring->control->aux_tail, ring->size);
	const size_t start = (head - size) & (ring->size - 1);
	const size_t before_wrap = MIN(size, ring->size - start);

	if (size == 0)
		return false;
	payload->size = 0;
	buffer_append(payload, ring->bytes + start, before_wrap);
	buffer_append(payload, ring->bytes, size - before_wrap);
	buffer_append_zeros(payload, ROUND_UP(size, sizeof(uint64_t)) - size);
	if (payload->failed)
		return false;
	__atomic_store_n(&ring->control->aux_tail, head, __ATOMIC_RELEASE);
	*record = (struct auxtrace_record){
		.header = {.type = PERFDATA_RECORD_AUXTRACE, .size = sizeof(*record)},
		.size = payload->size,
		.offset = head - size,
		.reference = clock_now_ns(),
		.tid = ring->tid,
		.cpu = ring->cpu,
	};
	return true;
}
