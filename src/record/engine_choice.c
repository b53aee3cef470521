// SPDX-License-Identifier: GPL-2.0-only
#include "record/engine_choice.h"

#include "record/coresight/engine.h"

/* Both reasons, where branch hardware would have helped. It mends no mistyped id or event. */
static void add_hardware_refusal(struct error *err, const struct error *hardware)
{
	/* Where there is no look-ahead at all, its absence is not the news. */
	if (err->code == ENOSYS) {
		const struct error lookahead = *err;

		*err = *hardware;
		error_append_fix(err, "There is no other engine: %s.", lookahead.cause);
	} else if (err->code == ENOTSUP) {
		error_append_fix(err, "Branch hardware cannot be used either: %s.\n%s",
		                 hardware->cause, hardware->fix);
	}
}

struct engine *engine_open_chosen(const struct engine_context *context,
                                  struct error *why_not_hardware, struct error *err)
{
	const enum engine_choice choice = context->options->engine;
	struct engine *engine;

	*why_not_hardware = (struct error){0};
	if (coresight_is_requested(context->options))
		return coresight_engine_open(context, err);
	if (choice == ENGINE_LOOKAHEAD)
		return lookahead_engine_open(context, err);
	engine = hardware_engine_open(context, err);
	if (engine || choice == ENGINE_HARDWARE)
		return engine;
	*why_not_hardware = *err;
	engine = lookahead_engine_open(context, err);
	if (!engine)
		add_hardware_refusal(err, why_not_hardware);
	return engine;
}
