/* SPDX-License-Identifier: GPL-2.0-only */
/* What -p does not record, though the user may expect it to. */
#ifndef BRREC_RECORD_LEFT_OUT_H
#define BRREC_RECORD_LEFT_OUT_H

#include "record/options.h"

/*
 * Tells of running children of the -p processes that are not named themselves: a server's master
 * process mostly sleeps while those work. It is only a hint, so a failure to look is silent.
 */
void left_out_tell(const struct record_target *target, notice_fn *notice);

#endif
