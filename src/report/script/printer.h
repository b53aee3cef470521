/* SPDX-License-Identifier: GPL-2.0-only */
/* What the formats of `brrec script` share. */
#ifndef BRREC_REPORT_SCRIPT_PRINTER_H
#define BRREC_REPORT_SCRIPT_PRINTER_H

#include "report/input/branch.h"
#include "report/script/fields.h"
#include "report/tracepoints/formats.h"

/* An address in words. */
struct script_place {
	const char *object;
	const char *symbol;  /* NULL if unknown */
	uint64_t offset;     /* in the symbol */
	size_t plain_length; /* of the symbol if it is all printable ASCII; else 0 */
};

struct script_branch {
	struct script_place from; /* `symbol` only if the fields ask for brstacksym */
	struct script_place to;
	enum branch_type type;
	bool chosen;
};

/* Short text that is copied whole, which is quicker than finding its end. */
struct script_word {
	char text[23];
	uint8_t length;
};

/* Set `fields` and zero the rest. */
struct printer {
	unsigned fields;
	struct buffer out;
	struct known_branch *cache;
	/* Of the recording at hand: */
	const struct stream_recording *recording;
	bool filters;
	int event_width;
	struct script_word type_names[BRANCH_TYPE_COUNT]; /* as perf ends an entry: "/COND " */
	struct tracepoint_formats formats;
};

/* Call it with every sample before printing that. */
bool printer_prepare(struct printer *printer, const struct stream_sample *sample,
                     struct error *err);
void printer_end_recording(struct printer *printer);

/* Valid until the next call. */
const struct script_branch *printer_branch(struct printer *printer,
                                           const struct stream_sample *sample,
                                           const struct branch_entry *entry);
struct script_place printer_ip(const struct printer *printer, const struct stream_sample *sample);

/* The length of `text` if it is all printable ASCII; else 0. */
size_t printer_plain_length(const char *text);

/* Without a filter every entry is shown, even an empty one, as perf shows it. */
static inline bool printer_shows(struct printer *printer, const struct stream_sample *sample,
                                 const struct branch_entry *entry)
{
	return !printer->filters ||
	       (!branch_entry_is_empty(entry) && printer_branch(printer, sample, entry)->chosen);
}

/* Each appends one line to `out`. */
void printer_text(struct printer *printer, const struct stream_sample *sample);
void printer_json(struct printer *printer, const struct stream_sample *sample);

void printer_free(struct printer *printer);

#endif
