/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Takes the kernel's records apart. A record is whole, aligned to 8 bytes and in the host's byte
 * order, but otherwise untrusted: each function is false if the fields do not fit it. Results point
 * into the record.
 */
#ifndef BRREC_PERFDATA_DECODE_H
#define BRREC_PERFDATA_DECODE_H

#include "perfdata/cursor.h"
#include "perfdata/records.h"

/* Takes every sample field, and steps over those that `sample` has no place for. */
bool perfdata_decode_sample(const struct perf_event_header *record,
                            const struct perf_event_attr *attr, struct perfdata_sample *sample);

/*
 * The origin of any kernel record: a sample's own fields, or another's trailer. It is all zero
 * where `attr` asks for no trailer.
 */
bool perfdata_decode_origin(const struct perf_event_header *record,
                            const struct perf_event_attr *attr, struct perfdata_origin *origin);

/* MMAP or MMAP2. The former has no `prot`; it gets PROT_EXEC unless it is marked as data. */
bool perfdata_decode_mmap(const struct perf_event_header *record, struct perfdata_mmap *map);
bool perfdata_decode_comm(const struct perf_event_header *record, struct perfdata_comm *comm);
/* FORK or EXIT. */
bool perfdata_decode_task(const struct perf_event_header *record, struct perfdata_task *task);
/* LOST or LOST_SAMPLES. */
bool perfdata_decode_lost(const struct perf_event_header *record, uint64_t *lost);

/* The size of the trailer that `attr` puts on records other than samples. */
size_t perfdata_trailer_size(const struct perf_event_attr *attr);

/*
 * Where a kernel record of an event like `attr` holds its id, in bytes from its start; 0 if it has
 * none. All events of a recording agree on that.
 */
size_t perfdata_id_offset(const struct perf_event_header *record,
                          const struct perf_event_attr *attr);

/* A cursor over what follows a record's header. */
static inline struct cursor perfdata_record_body(const struct perf_event_header *record)
{
	return cursor_over(record + 1, record->size - sizeof(*record));
}

#endif
