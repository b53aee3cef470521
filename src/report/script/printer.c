// SPDX-License-Identifier: GPL-2.0-only
#include "report/script/printer.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"

enum {
	CACHE_BITS = 15,
	WIDEST_ALIGNED_NAME = 48, /* a longer event name does not push the others along */
};

/* The flags that stream_branch_of() does not look at. */
#define IDLE_FLAGS                                                                                 \
	(BRANCH_FLAG_MISPREDICTED | BRANCH_FLAG_PREDICTED |                                        \
	 (uint64_t)UINT16_MAX << BRANCH_CYCLES_SHIFT)

struct known_branch {
	uint64_t context; /* 0 in an unused slot */
	struct branch_entry entry;
	struct script_branch branch;
};

static void name_types(struct printer *printer, enum arch arch)
{
	for (enum branch_type type = 0; type < BRANCH_TYPE_COUNT; type++) {
		struct script_word *word = &printer->type_names[type];

		snprintf(word->text, sizeof(word->text), "/%s ",
		         type != BRANCH_UNKNOWN ? branch_type_name(type, arch) : "");
		word->length = (uint8_t)strlen(word->text);
	}
}

bool printer_prepare(struct printer *printer, const struct stream_sample *sample, struct error *err)
{
	if (printer->recording)
		return true;
	if (!printer->cache)
		printer->cache = calloc((size_t)1 << CACHE_BITS, sizeof(*printer->cache));
	if (!printer->cache)
		return error_no_memory(err);
	printer->recording = sample->recording;
	printer->filters = stream_filters_branches(sample->recording);
	name_types(printer, sample->recording->facts.arch);
	printer->event_width = 0;
	array_for_each(event, &sample->recording->facts.events)
		if (strlen(event->name) <= WIDEST_ALIGNED_NAME)
			printer->event_width = MAX(printer->event_width, (int)strlen(event->name));
	return !(printer->fields & SCRIPT_TRACE) ||
	       tracepoint_formats_load(&printer->formats, sample->recording->header, err);
}

void printer_end_recording(struct printer *printer)
{
	tracepoint_formats_free(&printer->formats);
	printer->recording = NULL;
}

size_t printer_plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return text[length] == '\0' ? length : 0;
}

static struct script_place place_of(struct location location, bool with_symbol)
{
	const struct symbol *symbol =
		with_symbol ? object_symbol(location.object, location.address) : NULL;
	struct script_place place = {.object = object_name(location.object)};

	if (symbol) {
		place.symbol = symbol_name(symbol);
		place.offset = location.address - symbol->start;
		place.plain_length = printer_plain_length(place.symbol);
	}
	return place;
}

const struct script_branch *printer_branch(struct printer *printer,
                                           const struct stream_sample *sample,
                                           const struct branch_entry *entry)
{
	const uint64_t flags = entry->flags & ~IDLE_FLAGS;
	const uint64_t hash = (entry->from + (entry->to << 20) + (sample->context << 40)) *
	                      UINT64_C(0x9e3779b97f4a7c15);
	struct known_branch *known = &printer->cache[hash >> (64 - CACHE_BITS)];

	if (known->context != sample->context || known->entry.from != entry->from ||
	    known->entry.to != entry->to || known->entry.flags != flags) {
		const struct stream_branch branch = stream_branch_of(sample, entry);
		const bool with_symbols = printer->fields & SCRIPT_BRSTACKSYM;

		*known = (struct known_branch){
			.context = sample->context,
			.entry = {entry->from, entry->to, flags},
			.branch = {place_of(branch.from, with_symbols),
		                   place_of(branch.to, with_symbols), branch.type, branch.chosen},
		};
	}
	return &known->branch;
}

struct script_place printer_ip(const struct printer *printer, const struct stream_sample *sample)
{
	return place_of(address_space_resolve(sample->space, sample->data.ip),
	                printer->fields & SCRIPT_SYM);
}

void printer_free(struct printer *printer)
{
	printer_end_recording(printer);
	buffer_free(&printer->out);
	free(printer->cache);
	printer->cache = NULL;
}
