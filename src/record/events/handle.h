/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One kernel event, opened through libperf, with the descriptor that libperf keeps to itself.
 *
 * Its internal headers do not compile outside the kernel's tree and their layout changes between
 * versions. So each event is opened alone, and its descriptor is known to be the lowest free one.
 * That holds only while no other thread opens or closes one.
 */
#ifndef BRREC_RECORD_EVENTS_HANDLE_H
#define BRREC_RECORD_EVENTS_HANDLE_H

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

struct event_handle {
	struct perf_evsel *evsel;
	int fd; /* close-on-exec */
	uint64_t id;
};

/* `tid` and `cpu` are as for perf_event_open. Returns 0 or an errno value. */
int event_handle_open(struct event_handle *handle, const struct perf_event_attr *attr, pid_t tid,
                      int cpu);
/* Opens the event, disabled, and closes it again. Returns 0 or an errno value. */
int event_handle_try(const struct perf_event_attr *attr, pid_t tid, int cpu);

/* Maps a ring of `pages` pages, a power of two, and returns its control page; or NULL and errno. */
struct perf_event_mmap_page *event_handle_map(struct event_handle *handle, uint32_t pages);
void event_handle_unmap(struct event_handle *handle);

/* Unmaps too. */
void event_handle_close(struct event_handle *handle);

#endif
