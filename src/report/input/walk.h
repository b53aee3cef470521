/* SPDX-License-Identifier: GPL-2.0-only */
/* Walks one recording for the sample stream. */
#ifndef BRREC_REPORT_INPUT_WALK_H
#define BRREC_REPORT_INPUT_WALK_H

#include "report/input/file.h"
#include "report/input/progress.h"
#include "report/input/stream.h"

/* What the recordings of one stream share. All is borrowed. */
struct walk_setting {
	const struct input_options *options;
	struct object_set *objects;
	const struct stream_visitor *visitor;
	struct progress *progress;
};

/* Visits the samples of `file`, the `index`th input, and adds its facts to `sum`. */
bool walk_recording(const struct walk_setting *setting, const struct input_file *file, size_t index,
                    struct recording_facts *sum, struct error *err);

#endif
