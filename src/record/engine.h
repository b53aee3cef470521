/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A source of branch records.
 *
 * One thread calls, in this order: an opener, describe, start, advance again and again (with one
 * enable among them under -D), stop, close. After any failure it goes straight on to stop, if start
 * was called, and close.
 */
#ifndef BRREC_RECORD_ENGINE_H
#define BRREC_RECORD_ENGINE_H

#include "base/error.h"
#include "perfdata/header.h"
#include "record/options.h"
#include "record/sink.h"
#include "record/workload.h"

/*
 * Every event that brrec records samples at least these, with sample_id_all and CLOCK_MONOTONIC, so
 * that all records end alike and each names its event.
 */
#define ENGINE_SAMPLE_FIELDS                                                                       \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* All of it outlives the engine. */
struct engine_context {
	const struct record_options *options;
	struct workload *workload; /* held before its exec until after start; NULL without one */
	int wake_fd;               /* readable when a signal has come; the caller drains it */
	notice_fn *notice;
};

/* For the closing summary. Zero where the engine has no such thing. */
struct engine_totals {
	uint64_t pauses;
	uint64_t paused_ns;  /* summed over threads */
	uint64_t running_ns; /* the sampled threads' CPU time */
	uint64_t periods_ns; /* the CPU time that the samples stand for */
	uint64_t frequency;  /* samples a second that were aimed for, or 0 under a fixed period */
	uint64_t period;
	uint64_t highest_frequency; /* that the engine would accept */
	uint64_t shortest_period;
};

struct engine {
	const struct engine_ops *ops;
};

struct engine_ops {
	const char *name;
	/* Adds the events with their ids, and the engine's caps and features. */
	bool (*describe)(struct engine *engine, struct perfdata_header *header, struct error *err);
	/*
	 * Writes what already runs, and begins: at once on a running target, at its exec on the
	 * command. Under -D it follows tasks and mappings but does not sample.
	 */
	bool (*start)(struct engine *engine, struct sink *sink, struct error *err);
	/* Begins sampling when the delay is over. */
	bool (*enable)(struct engine *engine, struct error *err);
	/*
	 * Moves records to the sink, and ends rounds, for at most about `timeout_ms`; less if
	 * wake_fd is readable. Sets `ended` once the command has ended or, without one, every
	 * target has.
	 */
	bool (*advance)(struct engine *engine, int timeout_ms, bool *ended, struct error *err);
	/* Writes the last records. Even if it fails, every target runs on as if never recorded. */
	bool (*stop)(struct engine *engine, struct engine_totals *totals, struct error *err);
	void (*close)(struct engine *engine);
};

/*
 * Openers acquire all that can be refused, and write nothing. They return NULL with an error whose
 * cause fits into one line after "no branch hardware to use: " or on its own. Look-ahead's has
 * the code ENOTSUP if it refuses what the hardware engine could do.
 */
struct engine *hardware_engine_open(const struct engine_context *context, struct error *err);
struct engine *lookahead_engine_open(const struct engine_context *context, struct error *err);

#endif
