/* SPDX-License-Identifier: GPL-2.0-only */
/* What to tell someone who has just exported a profile. */
#ifndef BRREC_REPORT_EXPORT_ADVICE_H
#define BRREC_REPORT_EXPORT_ADVICE_H

#include "report/export/counts.h"

/* Warns of what the executable lacks for the converter of `format`. */
void advice_check_binary(enum export_format format, const struct object *binary, notice_fn *warn);

/* Tells the commands to run next, ready for a shell. `binary` is NULL for folded stacks. */
void advice_tell_next(enum export_format format, const char *profile, const struct object *binary,
                      notice_fn *tell);

#endif
