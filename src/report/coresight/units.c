// SPDX-License-Identifier: GPL-2.0-only
#include "report/coresight/units.h"

/* The fields of a HW_ID record. */
#define HW_ID_TRACE_ID(value) ((uint8_t)(value))
#define HW_ID_SINK(value) ((uint32_t)((value) >> 8))

struct unit_state {
	bool announced;
	uint32_t sink; /* trace IDs are unique only within one; 0 where the kernel names none */
	struct trace_decoder *unformatted;
	struct trace_decoder *framed; /* for the whole sink; only in the first unit that feeds it */
};

bool trace_units_init(struct trace_units *units, const struct perf_event_header *info,
                      struct trace_yield *yield, struct error *err)
{
	units->yield = yield;
	if (!coresight_info_decode(&units->info, info, err))
		return false;
	units->states = calloc(units->info.units.count, sizeof(*units->states));
	return units->states || error_no_memory(err);
}

/* The index of a CPU's unit, or the number of units. */
static size_t find_unit(const struct trace_units *units, uint32_t cpu)
{
	size_t index = 0;

	while (index < units->info.units.count && units->info.units.items[index].cpu != cpu)
		index++;
	return index;
}

static void free_framed_decoders(struct trace_units *units)
{
	for (size_t i = 0; i < units->info.units.count; i++) {
		trace_decoder_free(units->states[i].framed);
		units->states[i].framed = NULL;
	}
}

void trace_units_announce(struct trace_units *units, uint32_t cpu, uint64_t hardware_id)
{
	const size_t index = find_unit(units, cpu);

	if (index == units->info.units.count)
		return;
	struct unit_state *state = &units->states[index];
	uint32_t *trace_id = &units->info.units.items[index].registers[CORESIGHT_TRACE_ID];
	if (state->announced && state->sink == HW_ID_SINK(hardware_id) &&
	    *trace_id == HW_ID_TRACE_ID(hardware_id))
		return;
	free_framed_decoders(units);
	units->ids_are_announced = state->announced = true;
	state->sink = HW_ID_SINK(hardware_id);
	*trace_id = HW_ID_TRACE_ID(hardware_id);
}

/* Once the kernel announces IDs, those in the metadata are stale, and may be another CPU's. */
static bool feeds(const struct trace_units *units, size_t index, uint32_t sink)
{
	return units->states[index].announced == units->ids_are_announced &&
	       units->states[index].sink == sink;
}

static struct trace_decoder *framed_decoder(struct trace_units *units, size_t index,
                                            struct error *err)
{
	const uint32_t sink = units->states[index].sink;
	struct unit_state *owner = units->states;

	while (owner->sink != sink)
		owner++;
	if (owner->framed)
		return owner->framed;
	owner->framed = trace_decoder_new(true, units->yield, err);
	for (size_t i = 0; owner->framed && i < units->info.units.count; i++)
		if (feeds(units, i, sink) &&
		    !trace_decoder_add_unit(owner->framed, &units->info.units.items[i], err))
			return NULL;
	return owner->framed && trace_decoder_complete(owner->framed, err) ? owner->framed : NULL;
}

static struct trace_decoder *unformatted_decoder(struct trace_units *units, size_t index,
                                                 struct error *err)
{
	struct unit_state *state = &units->states[index];

	if (state->unformatted)
		return state->unformatted;
	state->unformatted = trace_decoder_new(false, units->yield, err);
	if (!state->unformatted ||
	    !trace_decoder_add_unit(state->unformatted, &units->info.units.items[index], err) ||
	    !trace_decoder_complete(state->unformatted, err))
		return NULL;
	return state->unformatted;
}

struct trace_decoder *trace_units_decoder(struct trace_units *units,
                                          const struct trace_stretch *stretch, struct error *err)
{
	size_t index = find_unit(units, stretch->origin.cpu);

	/* A recording by thread does not say where it ran. */
	if (index == units->info.units.count)
		index = 0;
	if (stretch->flags & AUXTRACE_FLAG_UNFORMATTED)
		return unformatted_decoder(units, index, err);
	return framed_decoder(units, index, err);
}

void trace_units_free(struct trace_units *units)
{
	for (size_t i = 0; units->states && i < units->info.units.count; i++) {
		trace_decoder_free(units->states[i].framed);
		trace_decoder_free(units->states[i].unformatted);
	}
	free(units->states);
	coresight_info_free(&units->info);
}
