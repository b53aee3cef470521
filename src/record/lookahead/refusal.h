/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the kernel refused to let a task be traced, and what to do about it. */
#ifndef BRREC_RECORD_LOOKAHEAD_REFUSAL_H
#define BRREC_RECORD_LOOKAHEAD_REFUSAL_H

#include <sys/types.h>

#include "base/error.h"

/* Returns false. `code` is the errno; `is_child` says that brrec started the task itself. */
bool refusal_explain_ptrace(pid_t tid, bool is_child, int code, struct error *err);

#endif
