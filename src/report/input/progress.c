// SPDX-License-Identifier: GPL-2.0-only
#include "report/input/progress.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"

#define FIRST_DRAW (500 * NS_PER_MS)
#define BETWEEN_DRAWS (100 * NS_PER_MS)

static const char full_bar[] = "##############################";

struct progress progress_start(bool wanted, size_t file_count)
{
	const char *terminal = getenv("TERM");

	return (struct progress){
		.enabled = wanted && isatty(STDERR_FILENO) &&
	                   !(terminal && strcmp(terminal, "dumb") == 0),
		.next_draw = clock_now_ns() + FIRST_DRAW,
		.file_count = file_count,
	};
}

void progress_draw(struct progress *progress, const struct perfdata_status *status)
{
	const int width = (int)strlen(full_bar);
	const uint64_t now = clock_now_ns();

	/* A pipe has no known end, and its recorder and workload share the terminal. */
	if (now < progress->next_draw || status->size == 0)
		return;

	const double of_file = MIN((double)status->position / (double)status->size, 1.0);
	const double done = ((double)progress->file + of_file) / (double)progress->file_count;
	fprintf(stderr, "\rbrrec: reading [%-*.*s] %3d%%", width, (int)(done * width), full_bar,
	        (int)(done * 100));
	fflush(stderr);
	progress->shown = true;
	progress->next_draw = now + BETWEEN_DRAWS;
}

void progress_clear(struct progress *progress)
{
	if (!progress->shown)
		return;
	fputs("\r\033[K", stderr);
	fflush(stderr);
	progress->shown = false;
}
