/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the kernel refused, and what to do about it. `code` is its errno. Both return false. */
#ifndef BRREC_RECORD_LOOKAHEAD_REFUSAL_H
#define BRREC_RECORD_LOOKAHEAD_REFUSAL_H

#include <sys/types.h>

#include "base/error.h"

/* `is_child`: brrec started the task itself. */
bool refusal_explain_ptrace(pid_t tid, bool is_child, int code, struct error *err);
bool refusal_explain_task_clock(int code, struct error *err);

#endif
